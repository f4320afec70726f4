"""Readers and writers of observations and results. They know no models."""
