"""Cutting and tagging columns of pandas, Polars and Arrow. No such library is imported to ask."""

from yinma.frames.columns import cut_column, is_column, tag_column

__all__ = ["cut_column", "is_column", "tag_column"]
