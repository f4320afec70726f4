"""What the kernels read, and the memory that they work in."""

import numpy as np

from yinma.arrays import Array, Floats, Ints
from yinma.labeling.pool import Pool
from yinma.native.structs import Struct, field, struct_from_address
from yinma.tagger.long_lines import MAX_WORDS

#: A word's role. A head may be a keyword or end one, and a modifier may come before a head. A verb
#: may be any part of a phrase that occurs more than once, as 学习 is of 深度学习. A user's term
#: is a keyword by itself, and joins no phrase.
OTHER, HYPHEN, VERB, MODIFIER, HEAD, TERM = range(6)
#: The most words in a phrase, hyphens aside.
LONGEST_PHRASE = 4
#: The longest text that pooled memory serves. The tagger takes any such text in one piece.
SHORT = MAX_WORDS


class Options(Struct):
    """A ranking's settings. Its hash tables of words take them folded."""

    kinds: Array = field(np.uint8)
    folding: Array = field(np.uint32)
    role_by_address: Array = field(np.uint64)  # a hash table, by the address of a tag's str
    role_by_place: Array = field(np.uint8)
    stop_words: Array = field(np.uint64)
    terms: Array = field(np.uint64)
    n_terms: int = field(int)
    idf_places: Array = field(np.uint64)
    idf_weights: Floats = field(np.float64)
    longest: int = field(int)  # in words
    is_english: int = field(int)
    by_textrank: int = field(int)


class Workspace(Struct):
    """One text's words, and the occurrences of its candidates.

    Each occurrence is a row that is linked to the next, and a candidate's first holds its totals.
    """

    codes: Array = field(np.uint32)
    # For cutting:
    text_bounds: Ints = field(np.int64)
    boundaries: Array = field(np.uint8)
    bounds: Ints = field(np.int64)
    no_scores: Floats = field(np.float64)
    # For each word:
    starts: Ints = field(np.int64)
    ends: Ints = field(np.int64)
    roles: Array = field(np.uint8)
    keys: Array = field(np.uint64)
    previous: Array = field(np.int32)  # the word before it in a phrase, or -1
    weights: Floats = field(np.float64)
    is_taken: Array = field(np.uint8)
    chosen_words: Array = field(np.int32)
    chosen_scores: Floats = field(np.float64)
    # For each row:
    first_words: Array = field(np.int32)
    last_words: Array = field(np.int32)
    next_rows: Array = field(np.int32)
    last_rows: Array = field(np.int32)
    phrase_keys: Array = field(np.uint64)
    counts: Array = field(np.int32)
    n_opening: Array = field(np.int32)  # how often no head comes just before
    n_closing: Array = field(np.int32)  # or just after
    scores: Floats = field(np.float64)
    heap: Array = field(np.int32)
    slots: Array = field(np.int32)  # a hash table of first rows

    def __init__(self, n_characters: int = SHORT, n_words: int = SHORT) -> None:
        fields = self.numba_type.fields
        names, n_rows = list(fields), LONGEST_PHRASE * n_words
        sizes = dict.fromkeys(names, n_words + 1)
        sizes |= dict.fromkeys(names[names.index("first_words") :], n_rows)
        sizes |= {"codes": n_characters, "slots": 2 * n_rows, "text_bounds": 2, "no_scores": 0}
        super().__init__(**{name: np.empty(sizes[name], fields[name].dtype.name) for name in names})


WORKSPACES = Pool(Workspace)
open_options, open_workspace = struct_from_address(Options), struct_from_address(Workspace)
