"""Cutting, tagging, decoding and training on a Dask cluster, with the results of one machine.

Paths are opened by the workers, so each worker must see the same files at the same paths.
"""

from yinma.cluster.collections import cut, decode, tag
from yinma.cluster.files import cut_files, decode_files, tag_files
from yinma.cluster.training import fit_supervised, fit_unsupervised, train_segmenter, train_tagger

__all__ = [
    "cut",
    "cut_files",
    "decode",
    "decode_files",
    "fit_supervised",
    "fit_unsupervised",
    "tag",
    "tag_files",
    "train_segmenter",
    "train_tagger",
]
