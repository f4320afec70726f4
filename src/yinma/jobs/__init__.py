"""Turning blocks of input lines into output, for the command line and for clusters alike."""
