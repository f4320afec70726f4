"""The bundled taggers as a plain function, which pickles by name."""

from collections.abc import Iterable
from functools import cache

from yinma.errors import YinmaError, did_you_mean
from yinma.tagger.corpus import Tagged
from yinma.tagger.serialization import BUNDLED
from yinma.tagger.tagger import Tagger
from yinma.tagger.tokenization import has_han
from yinma.tagger.words import checked_words, word_sequence

_load = cache(Tagger.load)


def tag(text_or_words: str | Iterable[str], *, lang: str | None = None) -> Tagged:
    """A (word, tag) for each word of a text or a list, with Universal POS tags.

    `lang` is "zh", "en", or "en-penn" for Penn Treebank tags. Without it, a text with a Chinese
    character in it is taken for Chinese, and any other for English.

    >>> tag("Time flies.")
    [('Time', 'NOUN'), ('flies', 'VERB'), ('.', 'PUNCT')]
    """
    if lang is None:
        if isinstance(text_or_words, str):
            text = text_or_words
        else:
            if type(text_or_words) is not list:
                text_or_words = word_sequence(text_or_words, "text_or_words")
            try:
                text = "".join(text_or_words)
            except TypeError:
                text = "".join(checked_words(text_or_words, "text_or_words"))
        lang = "zh" if has_han(text) else "en"
    elif not isinstance(lang, str) or lang not in BUNDLED:
        raise YinmaError(
            f"lang is {lang!r}.{did_you_mean(lang, BUNDLED)} Give one of {', '.join(BUNDLED)}; "
            "Tagger.train makes a tagger for another language."
        )
    return _load(lang).tag(text_or_words)
