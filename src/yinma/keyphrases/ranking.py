"""From a text's tagged words to its best keywords."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from yinma.arrays import Array
from yinma.keyphrases.candidates import find_candidates
from yinma.keyphrases.idf import IDF
from yinma.keyphrases.reading import chinese_reader, tagged_reader
from yinma.keyphrases.selection import choose_keywords
from yinma.keyphrases.stop_words import word_table
from yinma.keyphrases.tables import LONGEST_PHRASE, SHORT, VERB, WORKSPACES, Options, Workspace
from yinma.keyphrases.textrank import WINDOW, textrank
from yinma.native.cpython import INTEGER, OBJECT, compile_entry_point
from yinma.segmenter import Segmenter
from yinma.segmenter.workspace import WORKSPACES as CUTTING
from yinma.tagger import Tagger
from yinma.tagger.perceptron.model import PerceptronModel
from yinma.text.characters import KINDS, matching_table
from yinma.text.lookup.hash_table import combine_all, hash_table


@cache
def _kernels() -> tuple[Callable[..., int], Callable[..., Any]]:
    return (
        compile_entry_point(find_candidates, *[INTEGER] * 3),
        compile_entry_point(choose_keywords, OBJECT, *[INTEGER] * 5),
    )


class Ranker:
    """Ranks by TF-IDF, or with no `idf` by TextRank. `stop_words` comes from `word_table`.

    Tags are told by their address, so the words must carry the very strings that `roles` has.
    """

    def __init__(
        self,
        roles: Mapping[str, int],
        idf: IDF | None,
        stop_words: Array,
        terms: frozenset[str] = frozenset(),
        *,
        phrases: bool = False,
        is_english: bool = False,
        window: int = WINDOW,
    ) -> None:
        self._tags, self._window = list(roles), window
        idf_places, idf_weights = (word_table(), np.ones(1)) if idf is None else idf._tables
        addresses = np.array(list(map(id, self._tags)), np.uint64)
        self._options = Options(
            kinds=KINDS,
            folding=matching_table(),
            role_by_address=hash_table(combine_all(addresses, 0), list(roles.values())),
            role_by_place=np.array(list(roles.values()), np.uint8),
            stop_words=stop_words,
            terms=word_table(terms),
            n_terms=len(terms),
            idf_places=idf_places,
            idf_weights=idf_weights,
            longest=LONGEST_PHRASE if phrases else 1,
            is_english=int(is_english),
            by_textrank=int(idf is None),
        )
        self._find, self._choose = _kernels()

    def rank(
        self,
        text: str,
        tagged: list[tuple[str, str]],
        n: int | None,
        places: list[int] | None = None,
    ) -> list[tuple[str, float]]:
        """The best `n` keywords with their weights. `places` receives the first word of each.

        `tagged` has all the words of `text` but white space.
        """
        if not (text and tagged):
            return []
        is_short = max(len(text), len(tagged)) <= SHORT
        work = WORKSPACES.borrow() if is_short else Workspace(len(text), len(tagged))
        n_words = tagged_reader()(text, tagged, self._options.address, work.address)
        found = self._best(text, work, n_words, n)
        if places is not None:
            places += work.chosen_words[: len(found)].tolist()
        if is_short:
            WORKSPACES.give_back(work)
        return found

    def rank_with(self, tagger: Tagger, text: str, n: int | None) -> list[tuple[str, float]]:
        """`rank`, for what a perceptron tagger makes of `text`. `roles` has its tags, in order."""
        if self._options.is_english or len(text) > SHORT:
            return self.rank(text, tagger.tag(text), n)
        backend: PerceptronModel = tagger._backend  # type: ignore[assignment]
        segmenter: Segmenter = tagger._tokenizer  # type: ignore[assignment]
        cutting, tagging, work = CUTTING.borrow(), backend._buffers.borrow(), WORKSPACES.borrow()
        n_words = chinese_reader(backend.chain.width)(
            text,
            segmenter.compiled.address,
            cutting.address,
            tagging.address,
            self._options.address,
            work.address,
        )
        CUTTING.give_back(cutting)
        backend._buffers.give_back(tagging)
        found = self._best(text, work, n_words, n)
        WORKSPACES.give_back(work)
        return found

    def _best(
        self, text: str, work: Workspace, n_words: int, n: int | None
    ) -> list[tuple[str, float]]:
        options = self._options.address
        n_rows = self._find(options, work.address, n_words)
        if self._options.by_textrank and n_rows:
            has_phrases = self._options.longest > 1
            nodes = np.flatnonzero(work.roles[:n_words] >= VERB)
            nodes = nodes if has_phrases else work.first_words[:n_rows]
            work.weights[nodes] = textrank(nodes, work.keys[nodes], self._window)
        most = n_words if n is None or n > n_words else n
        keywords = self._choose(text, options, work.address, n_words, n_rows, most)
        return list(zip(keywords, work.chosen_scores[: len(keywords)].tolist(), strict=True))
