"""Segmenters as the arrays of a model file. All that a kernel trusts is checked."""

import numpy as np

from yinma.arrays import Array
from yinma.errors import YinmaError
from yinma.io.model_file import Saved, pack_strings
from yinma.segmenter.alphabet import MAX_SYMBOLS
from yinma.segmenter.predict import CompiledSegmenter
from yinma.segmenter.user_dictionary import LONGEST_SPLIT, SOFT, SPLIT, UserDictionary
from yinma.segmenter.weights import (
    LEGAL,
    N_SHAPES,
    N_STATES,
    N_WORD_CLASSES,
    N_WORD_FEATURES,
    ROW,
    QuantizedWeights,
    SegmenterTables,
)
from yinma.text.codepoints import N_CODE_POINTS
from yinma.text.entries import LONGEST_WORD
from yinma.text.lookup.trie import LABEL_SHIFT, LABELS


def to_arrays(model: CompiledSegmenter) -> dict[str, Array]:
    """The weights and the user's words."""
    arrays, user = model.tables.weights._asdict(), model.user
    arrays["moves"] = arrays.pop("transitions")
    return arrays | {
        "user_words": pack_strings(user.words),
        "user_roles": user.roles,
        "user_cuts": user.cuts,
        "user_tags": pack_strings([*user.tags, *user.tags.values()]),
    }


def from_saved(saved: Saved) -> CompiledSegmenter:
    """The inverse of `to_arrays`."""
    return CompiledSegmenter(tables=SegmenterTables(_weights(saved)), user=_user_dictionary(saved))


def _weights(saved: Saved) -> QuantizedWeights:
    alphabet = saved.array("alphabet", np.uint32, 1)
    if len(alphabet) > MAX_SYMBOLS or alphabet.max(initial=0) >= N_CODE_POINTS:
        raise saved.damaged("its alphabet is not a list of characters")
    entries = saved.array("lexicon_entries", np.int64, 1)
    sizes = saved.array("lexicon_sizes", np.int64, (None, 2))
    if not 0 < len(sizes) < LONGEST_WORD:
        raise saved.damaged("its lexicon has too few or too many levels")
    n_pairs = int((entries[: sizes[0, 1]] >> LABEL_SHIFT & LABELS).max(initial=0))
    weights = QuantizedWeights(
        alphabet=alphabet,
        character_rows=saved.array("character_rows", np.int16, (len(alphabet) + 1, ROW)),
        pair_rows=saved.array("pair_rows", np.int8, (n_pairs + 1, ROW)),
        shape_rows=saved.array("shape_rows", np.int16, (N_SHAPES, ROW)),
        word_rows=saved.array("word_rows", np.int16, (3 * N_WORD_FEATURES, N_STATES)),
        transitions=saved.array("moves", np.int32, LEGAL.shape),
        lexicon_sizes=sizes,
        lexicon_pilots=saved.array("lexicon_pilots", np.uint16, 1),
        lexicon_entries=entries,
        soft_class=saved.array("soft_class", np.uint8, (1,)),
        unit=saved.array("unit", np.float64, (1,)),
        # Format 1 does not say what its scores are worth, so no other reading counts as close.
        search_margin=saved.array("search_margin", np.int32, (1,))
        if saved.version > 1
        else np.zeros(1, np.int32),
    )
    if weights.soft_class[0] >= N_WORD_CLASSES or not 0 < weights.unit[0] < 1e6:
        raise saved.damaged("its word class or its unit is out of range")
    try:
        weights.lexicon()
    except YinmaError as error:
        raise saved.damaged(error.problem) from None
    return weights


def _user_dictionary(saved: Saved) -> UserDictionary:
    words, tagged = saved.strings("user_words"), saved.strings("user_tags")
    roles = saved.array("user_roles", np.uint8, (len(words),))
    cuts = saved.array("user_cuts", np.int64, (len(words),))
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    if (
        len(tagged) % 2
        or ((lengths < 1) | (lengths > LONGEST_WORD) | (roles < SOFT) | (roles > SPLIT)).any()
        or (cuts >> np.minimum(lengths, LONGEST_SPLIT) | cuts & 1).any()
    ):
        raise saved.damaged("its user words do not fit their roles, cuts and tags")
    half = len(tagged) // 2
    return UserDictionary(words, roles, cuts, dict(zip(tagged[:half], tagged[half:], strict=True)))
