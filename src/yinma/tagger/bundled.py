"""The bundled taggers as a plain function, which pickles by name."""

from collections.abc import Iterable
from functools import cache

from yinma.bundled import BUNDLED
from yinma.checks import choice
from yinma.tagger.corpus import Tagged, checked_words, word_sequence
from yinma.tagger.tagger import Tagger
from yinma.text.language import language_of

_load = cache(Tagger.load)
_NAMES = BUNDLED["tagger"]


def tag(text_or_words: str | Iterable[str], *, lang: str | None = None) -> Tagged:
    """Give each word its part of speech, with a bundled model.

    Parameters
    ----------
    text_or_words : str, or a list of words
    lang : {"zh", "en", "zh-pku", "en-penn"}, optional
        The first two give Universal POS tags, "zh-pku" those that jieba's users know, and
        "en-penn" the Penn Treebank's. By default, mostly Chinese text goes to "zh", and any
        other to "en".

    Returns
    -------
    list of (word, tag)
        White space is left out.

    Raises
    ------
    YinmaError
        If a word is empty or not a str, or `lang` is not one of the above.

    Examples
    --------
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
                text = " ".join(text_or_words)
            except TypeError:
                text = " ".join(checked_words(text_or_words, "text_or_words"))
        lang = "en" if text.isascii() else language_of(text)
    elif type(lang) is not str or lang not in _NAMES:
        lang = choice("lang", lang, _NAMES)
    return _load(lang).tag(text_or_words)
