"""Sequence labeling: what the segmenter and the tagger have in common."""
