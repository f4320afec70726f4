"""A user's words and splits, and the constraints that they put on the decoder."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Self

import numpy as np

from yinma.arrays import Array, Ints
from yinma.native.jit import inline
from yinma.native.simd import branchless_select
from yinma.native.structs import Struct, field
from yinma.segmenter.workspace import CONSTRAINED_TO, FORCED_TO, Workspace
from yinma.text.characters import accent_variants, fold, fold_codes, matching_table
from yinma.text.codepoints import N_CODE_POINTS, encode
from yinma.text.entries import LONGEST_WORD
from yinma.text.lookup import trie
from yinma.text.lookup.trie import Trie, descend, value_of
from yinma.text.pretokenize import ATOMIC, BREAK, NO_BREAK

#: An entry's role.
SOFT, FORCED, SPLIT = 1, 2, 3
#: A split's cuts are the bits of an int64.
LONGEST_SPLIT = 63
#: A symbol that no entry holds.
NOTHING = 2**trie.SYMBOL_BITS - 1
#: The bit of a boundary that outlasts a user's changes to it.
ATOMIC_BIT = ATOMIC ^ NO_BREAK


class UserTags(Mapping[str, str]):
    """The tags of a user's words. Look-ups fold width, case and script, as matching does."""

    def __init__(self, tags: dict[str, str]) -> None:
        self._tags = tags

    @cached_property
    def _by_folded(self) -> dict[str, str]:
        return {fold(word, matching_table()): tag for word, tag in self._tags.items()}

    def __getitem__(self, word: str) -> str:
        if word in self._tags or not (self._tags and isinstance(word, str)):
            return self._tags[word]
        return self._by_folded[fold(word, matching_table())]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tags)

    def __len__(self) -> int:
        return len(self._tags)

    def __repr__(self) -> str:
        return f"UserTags({self._tags!r})"


class UserDictionary(Struct):
    """N `words`, their (N,) `roles` and, for splits, `cuts`. Of equal words the last counts."""

    has_soft: int = field(int)
    has_hard: int = field(int)
    lexicon: Trie = field(Trie)
    folding: Array = field(np.uint32)
    forced_singles: Array = field(np.uint8)  # by folded code point, up to one beyond the last
    cuts_by_slot: Ints = field(np.int64)

    def __init__(self, words: list[str], roles: Array, cuts: Ints, tags: dict[str, str]) -> None:
        self.words, self.roles, self.cuts, self.tags = words, roles, cuts, tags
        # A split's cuts are places in its own spelling, so only words get other spellings.
        variants = {
            variant: place
            for variant, place in accent_variants(words).items()
            if roles[place] != SPLIT and len(variant) <= LONGEST_WORD
        }
        places = np.append(np.array(list(variants.values()), np.int64), np.arange(len(words)))
        codes, offsets = encode([*variants, *words])
        codes, roles, cuts = fold_codes(codes, matching_table()), roles[places], cuts[places]
        starts, lengths = offsets[:-1], np.diff(offsets)
        longer = lengths > 1
        lexicon, slots = trie.build(codes, starts[longer], lengths[longer])
        lexicon.assign(slots, roles[longer])
        singles = codes[starts[~longer]]
        forced_singles = np.zeros(min(singles.max(initial=0) + 2, N_CODE_POINTS + 1), np.uint8)
        forced_singles[singles] = roles[~longer] == FORCED
        cuts_by_slot = np.zeros(len(lexicon.entries), np.int64)
        is_split = roles[longer] == SPLIT
        np.bitwise_or.at(cuts_by_slot, slots[is_split], cuts[longer][is_split])
        super().__init__(
            has_soft=int((roles == SOFT).any()),
            has_hard=int((roles != SOFT).any()),
            lexicon=lexicon,
            folding=matching_table(),
            forced_singles=forced_singles,
            cuts_by_slot=cuts_by_slot,
        )

    @classmethod
    def none(cls) -> Self:
        return cls([], np.zeros(0, np.uint8), np.zeros(0, np.int64), {})

    def plus(self, words: list[str], role: int, cuts: list[int], tags: dict[str, str]) -> Self:
        """These entries and more, which share one role. `cuts` is empty unless that is `SPLIT`."""
        return type(self)(
            self.words + words,
            np.concatenate([self.roles, np.full(len(words), role, np.uint8)]),
            np.concatenate([self.cuts, np.array(cuts or [0] * len(words), np.int64)]),
            self.tags | tags,
        )


@inline
def fold_into(
    user: UserDictionary, work: Workspace, at: int, codes: Array, first: int, stop: int
) -> None:
    """Put `codes[first:stop]`, folded, at `work.folded[at:]`, and an end mark after them."""
    for place in range(stop - first):
        code = codes[first + place]
        work.folded[at + place] = code ^ user.folding[code]
    work.folded[at + stop - first] = NOTHING


@inline
def apply_user_constraints(
    user: UserDictionary, work: Workspace, codes: Array, stop: int, end: int, boundaries: Array
) -> None:
    """Mark forced words and splits in `boundaries`, from where the last call left off to `stop`."""
    first, forced_to = work.cursor[CONSTRAINED_TO], work.cursor[FORCED_TO]
    walk, lengths, chosen = work.walk, work.forced_lengths, work.chosen
    fold_into(user, work, 0, codes, first, min(end, stop + user.lexicon.n_levels + 1))
    last_single = len(user.forced_singles) - 1
    for at in range(stop - first):
        lengths[at] = 0
    for at in range(stop - first if last_single > 1 else 0):
        is_forced = user.forced_singles[min(work.folded[at], last_single)]
        lengths[at] = is_forced * (boundaries[first + at + 1] < ATOMIC_BIT)

    level, has_forced = 0, last_single > 1 or forced_to >= first
    n_open = stop - first
    while n_open:
        n_open = descend(user.lexicon, level, work.folded, walk, n_open)
        length, n_words = level + 2, 0
        for match in range(n_open):
            chosen[n_words] = match
            n_words += value_of(walk.entries[match]) > SOFT
        for word in range(n_words):
            match = chosen[word]
            start = first + walk.starts[match]
            fits = boundaries[start] | boundaries[start + length] < ATOMIC_BIT
            role = value_of(walk.entries[match]) * fits
            lengths[start - first] = branchless_select(
                role == FORCED, length, lengths[start - first]
            )
            if role == SPLIT:
                for at in range(start, start + min(length, LONGEST_SPLIT)):
                    if user.cuts_by_slot[walk.slots[match]] >> (at - start) & 1:
                        boundaries[at] = boundaries[at] & ATOMIC_BIT | BREAK
        level, has_forced = level + 1, has_forced or n_words > 0

    # The leftmost word wins.
    for at in range(first, stop if has_forced else first):
        boundary, inside = boundaries[at], at < forced_to
        length = lengths[at - first]
        opens = (length > 0) & (boundary < ATOMIC_BIT)
        outside = branchless_select(opens | (at == forced_to), BREAK, boundary)
        boundaries[at] = branchless_select(inside, boundary & ATOMIC_BIT | NO_BREAK, outside)
        forced_to = branchless_select(opens & (not inside), at + length, forced_to)
    work.cursor[CONSTRAINED_TO], work.cursor[FORCED_TO] = stop, forced_to
