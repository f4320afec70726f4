"""A text's words into a workspace: their starts, their ends and the roles of their tags."""

from collections.abc import Callable
from functools import cache
from typing import Any

from yinma.keyphrases.tables import open_options, open_workspace
from yinma.native import cpython
from yinma.native.cpython import INTEGER, OBJECT, compile_entry_point
from yinma.native.jit import expect_short_loops, object_kernel
from yinma.native.structs import struct_from_address
from yinma.segmenter.predict import cut_texts, open_model
from yinma.segmenter.predict import open_workspace as open_cutting
from yinma.segmenter.workspace import N_WORDS, POSITION, TEXT
from yinma.tagger.perceptron.fast_path import FastPathBuffers
from yinma.tagger.perceptron.predict import tag_sentences
from yinma.text.characters import SPACE
from yinma.text.lookup.hash_table import combine, look_up

_open_tagging = struct_from_address(FastPathBuffers)


@object_kernel
def _read_tagged(text: Any, tagged: Any, options_address: int, work_address: int) -> int:
    options, work = open_options(options_address), open_workspace(work_address)
    characters, pairs = cpython.address_of(text), cpython.address_of(tagged)
    cpython.copy_code_points(characters, work.codes.ctypes.data, len(work.codes), 0)
    n_characters, end = cpython.length(characters), 0
    for word in range(cpython.length(pairs)):
        pair, start = cpython.tuple_items(cpython.list_items(pairs)[word]), end
        while start < n_characters and options.kinds[work.codes[start]] == SPACE:
            start += 1
        end = min(start + cpython.length(pair[0]), n_characters)
        work.starts[word], work.ends[word] = start, end
        work.roles[word] = look_up(options.role_by_address, combine(pair[1], 0))
    return cpython.length(pairs)


@cache
def tagged_reader() -> Callable[..., int]:
    """The kernel for a str and its list of (word, tag). It gives the number of words."""
    return compile_entry_point(_read_tagged, OBJECT, OBJECT, INTEGER, INTEGER)


@cache
def chinese_reader(width: int) -> Callable[..., int]:
    """The kernel that cuts and tags a short str itself, and so makes no object for each word."""

    @object_kernel
    def read_chinese(
        text: Any, segmenter: int, cutting: int, tagging: int, options_at: int, work_at: int
    ) -> int:
        expect_short_loops()
        options, work = open_options(options_at), open_workspace(work_at)
        cutter, tagger = open_cutting(cutting), _open_tagging(tagging)
        codes, bounds, offsets = work.codes, work.bounds, tagger.offsets
        cpython.copy_code_points(cpython.address_of(text), codes.ctypes.data, len(codes), 0)
        work.text_bounds[0], work.text_bounds[1] = 0, cpython.length(cpython.address_of(text))
        cutter.cursor[TEXT] = cutter.cursor[POSITION] = cutter.cursor[N_WORDS] = bounds[0] = 0
        model, gaps, no_scores = open_model(segmenter), work.boundaries, work.no_scores
        cut_texts(model, cutter, codes, work.text_bounds, gaps, bounds, offsets, no_scores, None)
        n_words = 0
        for word in range(cutter.cursor[N_WORDS]):
            work.starts[n_words], work.ends[n_words] = bounds[word], bounds[word + 1]
            n_words += options.kinds[codes[bounds[word]]] != SPACE
        offsets[1], tags = n_words, tagger.tags
        starts, ends = work.starts, work.ends
        tag_sentences(width, tagger.tables, codes, starts, ends, offsets, 1, tagger.scratch, tags)
        for word in range(n_words):
            work.roles[word] = options.role_by_place[tags[word]]
        return n_words

    return compile_entry_point(read_chinese, OBJECT, *[INTEGER] * 5)
