"""Cutting and tagging columns of pandas, Polars and Arrow. No such library is imported to ask."""

from yinma.frames.columns import Column, cut_column, is_column, tag_column

__all__ = ["Column", "cut_column", "is_column", "tag_column"]
