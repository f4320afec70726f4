"""Emission families: each turns observations into scores, and learns from weighted ones."""
