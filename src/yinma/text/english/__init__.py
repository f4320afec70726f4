"""Splitting English, and other spaced languages, into tokens."""
