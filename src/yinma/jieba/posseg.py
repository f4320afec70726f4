"""jieba's `posseg`: words with their parts of speech, from the tagger "zh-pku"."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from yinma.checks import short_repr
from yinma.errors import YinmaError
from yinma.io.text import PathLike
from yinma.jieba import tokenizer as _tokenizer
from yinma.jieba.tokenizer import Text, Tokenizer, as_text, refuse_paddle

__all__ = ["POSTokenizer", "cut", "dt", "initialize", "lcut", "pair"]


@dataclass(order=True, unsafe_hash=True, repr=False)
class pair:
    """A `word` and its `flag`. It unpacks like a tuple.

    Examples
    --------
    >>> word, flag = pair("北京", "ns")
    >>> print(pair(word, flag))
    北京/ns
    """

    word: str
    flag: str

    def __iter__(self) -> Iterator[str]:
        return iter((self.word, self.flag))

    def __str__(self) -> str:
        return f"{self.word}/{self.flag}"

    def __repr__(self) -> str:
        return f"pair({self.word!r}, {self.flag!r})"

    def encode(self, arg: str) -> bytes:
        """`word/flag` in the encoding `arg`."""
        return str(self).encode(arg)


class POSTokenizer:
    """Tags the words of a `Tokenizer`, and follows the changes to its dictionary.

    Parameters
    ----------
    tokenizer : Tokenizer, optional
        The default is a new one.

    Raises
    ------
    YinmaError
        If `tokenizer` is anything else.

    Examples
    --------
    >>> mine = Tokenizer()
    >>> mine.add_word("情绪价值", tag="term")
    >>> POSTokenizer(mine).lcut("提供情绪价值")
    [pair('提供', 'v'), pair('情绪价值', 'term')]
    """

    def __init__(self, tokenizer: Tokenizer | None = None) -> None:
        if not isinstance(tokenizer, Tokenizer | None):
            raise YinmaError(
                f"tokenizer is {short_repr(tokenizer)}", "Give a yinma.jieba.Tokenizer."
            )
        self.tokenizer = tokenizer or Tokenizer()

    def lcut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> list[pair]:
        """Cut a text into words with their flags.

        Parameters
        ----------
        sentence, HMM, use_paddle
            As in `Tokenizer.lcut`.

        Returns
        -------
        list of pair
            One for each word of `Tokenizer.lcut`. Marks and white space have the flag `x`.

        Raises
        ------
        YinmaError
            If `sentence` is not text, or `use_paddle` is set.

        Examples
        --------
        >>> POSTokenizer().lcut("我的iPad。")
        [pair('我', 'r'), pair('的', 'uj'), pair('iPad', 'eng'), pair('。', 'x')]
        """
        refuse_paddle(use_paddle)
        text = as_text("sentence", sentence)
        models = self.tokenizer._user.models_for(text)
        words = self.tokenizer._words(models, text, HMM)
        return list(map(pair, words, models.flagger.flags(words)))

    def cut(self, sentence: Text, HMM: bool = True, use_paddle: bool = False) -> Iterator[pair]:
        """`lcut`, as a generator.

        Examples
        --------
        >>> [word for word, flag in POSTokenizer().cut("我爱北京") if flag == "ns"]
        ['北京']
        """
        return (each for each in self.lcut(sentence, HMM, use_paddle))

    def initialize(self, dictionary: PathLike | None = None) -> None:
        """`Tokenizer.initialize`, which loads the tagger too.

        Examples
        --------
        >>> POSTokenizer().initialize()
        """
        self.tokenizer.initialize(dictionary)
        self.lcut("")

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """As in jieba, the tokenizer's `add_word` and the like can be called here."""
            if name in ("cut_for_search", "lcut_for_search", "tokenize", "tokenizer"):
                raise AttributeError(f"a POSTokenizer has no attribute {name!r}")
            return getattr(self.tokenizer, name)


dt = POSTokenizer(_tokenizer.dt)
cut, lcut, initialize = dt.cut, dt.lcut, dt.initialize
