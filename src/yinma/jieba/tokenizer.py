"""jieba's `Tokenizer`."""

import io
import os
from collections.abc import Iterable, Iterator
from numbers import Real
from typing import IO, TYPE_CHECKING, Literal, TypeAlias

from yinma.checks import as_list, choice, short_repr
from yinma.errors import EncodingError, YinmaError
from yinma.io.text import PathLike
from yinma.jieba.dictionary import Dictionary, Models, bundled_segmenter
from yinma.jieba.tokens import TWO_SPACES, Token, full_mode, located, parts_of, without_new_words
from yinma.text.entries import LONGEST_WORD, entries_of
from yinma.text.wordlists import read_words

#: A str, or UTF-8.
Text: TypeAlias = str | bytes
WordFile: TypeAlias = PathLike | IO[str] | IO[bytes]

# A list that counts this word is a dictionary of the whole language, not of a field's terms.
_COMMONEST_WORD = "的"
_FREQUENCY_NAMES = ("FREQ", "total", "get_FREQ", "get_DAG", "calc", "get_dict_file")


def as_text(name: str, text: object) -> str:
    if isinstance(text, str):
        return text
    if not isinstance(text, bytes):
        raise YinmaError(f"{name} is {short_repr(text)}, not a str", "Give a str.")
    try:
        return text.decode()
    except UnicodeError:
        raise EncodingError(f"{name} is not UTF-8", 'Decode it, as with .decode("gbk").') from None


def refuse_paddle(use_paddle: object) -> None:
    if use_paddle:
        raise YinmaError(
            "yinma has no paddle mode",
            "Leave it out. For its flags PER, LOC, ORG and TIME, filter on nr, ns, nt and t.",
        )


class Tokenizer:
    """The bundled segmenter, with a dictionary that calls may change. Threads may share it.

    Parameters
    ----------
    dictionary : str or Path, optional
        As in `set_dictionary`.

    Raises
    ------
    YinmaError
        If the file cannot be read.

    Examples
    --------
    >>> mine = Tokenizer()
    >>> mine.add_word("情绪价值")
    >>> mine.lcut("提供情绪价值")
    ['提供', '情绪价值']
    """

    def __init__(self, dictionary: PathLike | None = None) -> None:
        self.dictionary = dictionary
        self._user = Dictionary()
        if dictionary is not None:
            self.set_dictionary(dictionary)

    def lcut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> list[str]:
        """Cut a text into words.

        Parameters
        ----------
        sentence : str, or bytes in UTF-8
        cut_all : bool
            Full mode: every known word, overlapping or not, and the words that those leave out.
        HMM : bool
            With False, a Chinese word that no dictionary has comes out in known parts.
        use_paddle : bool
            Must be False.

        Returns
        -------
        list of str
            Each character of white space is a word too.

        Raises
        ------
        YinmaError
            If `sentence` is not text, or `use_paddle` is set.

        Examples
        --------
        >>> Tokenizer().lcut("研究生命", cut_all=True)
        ['研究', '研究生', '生命']
        """
        refuse_paddle(use_paddle)
        text = as_text("sentence", sentence)
        models = self._user.models_for(text)
        words = self._words(models, text, HMM)
        return full_mode(located(words), self._known(models, text), len(text)) if cut_all else words

    def cut(
        self, sentence: Text, cut_all: bool = False, HMM: bool = True, use_paddle: bool = False
    ) -> Iterator[str]:
        """`lcut`, as a generator.

        Examples
        --------
        >>> "/".join(Tokenizer().cut("他在读书"))
        '他/在/读书'
        """
        return (word for word in self.lcut(sentence, cut_all, HMM, use_paddle))

    def lcut_for_search(self, sentence: Text, HMM: bool = True) -> list[str]:
        """Cut a text into the terms of a search index, as `yinma.cut_for_search` does.

        Parameters
        ----------
        sentence, HMM
            As in `lcut`.

        Returns
        -------
        list of str

        Raises
        ------
        YinmaError
            If `sentence` is not text.

        Examples
        --------
        >>> Tokenizer().lcut_for_search("COVID-19疫苗")
        ['COVID', '19', 'COVID-19', '疫苗']
        """
        text = as_text("sentence", sentence)
        if HMM and self._is_plain(text):
            return self._user.models_for(text).segmenter.cut_for_search(text)
        return [word for word, _, _ in self.tokenize(text, "search", HMM)]

    def cut_for_search(self, sentence: Text, HMM: bool = True) -> Iterator[str]:
        """`lcut_for_search`, as a generator.

        Examples
        --------
        >>> "北京" in Tokenizer().cut_for_search("北京大学")
        True
        """
        return (word for word in self.lcut_for_search(sentence, HMM))

    def tokenize(
        self,
        unicode_sentence: str,
        mode: Literal["default", "search"] = "default",
        HMM: bool = True,
    ) -> Iterator[Token]:
        """Cut a text into words with their places.

        Parameters
        ----------
        unicode_sentence : str
        mode : {"default", "search"}
            The words of `cut`, or of `cut_for_search`.
        HMM : bool
            As in `lcut`.

        Returns
        -------
        generator of (word, start, end)

        Raises
        ------
        YinmaError
            If the text is not a str, or the mode is unknown.

        Examples
        --------
        >>> list(Tokenizer().tokenize("他在读书"))
        [('他', 0, 1), ('在', 1, 2), ('读书', 2, 4)]
        """
        text, search = unicode_sentence, choice("mode", mode, ("default", "search")) == "search"
        if not isinstance(text, str):
            raise YinmaError(f"unicode_sentence is {short_repr(text)}, not a str", "Give a str.")
        models = self._user.models_for(text)
        if HMM and self._is_plain(text):
            tokens = models.segmenter.tokenize(text, search=search)
        elif search:
            tokens = self._terms(models, text, HMM)
        else:
            tokens = located(self._words(models, text, HMM))
        return (token for token in tokens)

    def _is_plain(self, text: str) -> bool:
        """Whether the segmenter's tokens are jieba's as they are."""
        return not (self._user.splits or TWO_SPACES.search(text))

    def _words(self, models: Models, text: str, with_new_words: bool) -> list[str]:
        words, splits = models.segmenter.cut(text), self._user.splits
        if not self._is_plain(text):
            words = [part for word in words for part in parts_of(word, splits)]
        return words if with_new_words else [*without_new_words(words, self._known(models, text))]

    def _known(self, models: Models, text: str) -> list[Token]:
        known, user = models.segmenter.known_words(text), self._user
        if self.dictionary is not None:
            return [token for token in known if token[0] in user.entries]
        return [token for token in known if token[0] not in user.splits] if user.splits else known

    def _terms(self, models: Models, text: str, with_new_words: bool) -> list[Token]:
        segmenter, splits = models.segmenter, self._user.splits
        terms = (
            segmenter.tokenize(text, search=True) if with_new_words else self._known(models, text)
        )
        kept = [term for term in terms if not (term[0].isspace() or term[0] in splits)]
        unique = dict.fromkeys(kept + located(self._words(models, text, with_new_words)))
        return sorted(unique, key=lambda token: token[1:])

    def add_word(self, word: Text, freq: float | str | None = None, tag: str | None = None) -> None:
        """Keep a word whole from now on.

        Parameters
        ----------
        word : str
            A single character only gets its tag, and stays a part of longer words.
        freq : number, optional
            0 deletes the word. Other numbers all act alike.
        tag : str, optional
            Its flag in `posseg`.

        Raises
        ------
        YinmaError
            If the word is over 255 characters, or `freq` is not a number.

        Examples
        --------
        >>> mine = Tokenizer()
        >>> mine.add_word("Visual Studio", tag="nz")
        >>> mine.lcut("打开Visual Studio")
        ['打开', 'Visual Studio']
        """
        word = as_text("word", word).strip()
        if len(word) > LONGEST_WORD:
            raise YinmaError(
                f"word is {short_repr(word)}", f"Give up to {LONGEST_WORD} characters."
            )
        if isinstance(freq, str) and freq.strip().isdecimal():
            freq = int(freq)
        if not (freq is None or isinstance(freq, int | Real)):
            raise YinmaError(f"freq is {short_repr(freq)}", "Give a number, and a tag as tag=.")
        if freq == 0:
            self.del_word(word)
        elif word:
            self._user.add(word, len(word) > 1, None if tag is None else as_text("tag", tag))

    def del_word(self, word: Text) -> None:
        """Never give this word again. Longer words that contain it are left alone.

        Parameters
        ----------
        word : str

        Raises
        ------
        YinmaError
            If `word` is not text.

        Examples
        --------
        >>> mine = Tokenizer()
        >>> mine.del_word("北京大学")
        >>> mine.lcut("他在北京大学")
        ['他', '在', '北京', '大学']
        """
        word = as_text("word", word).strip()
        readings = bundled_segmenter().nbest(word, 2) if word else []
        self._user.remove(word, next((list(each) for each in readings if len(each) > 1), []))

    def suggest_freq(self, segment: Text | Iterable[str], tune: bool = False) -> int:
        """Join a word, or split one into given parts.

        Parameters
        ----------
        segment : str, or a tuple of the parts
        tune : bool
            Only with True does anything change.

        Returns
        -------
        int
            The `freq` with which `add_word` joins or splits it: 1 for a word, and 0 for parts.

        Raises
        ------
        YinmaError
            If `segment` is not text, or parts of text.

        Examples
        --------
        >>> mine = Tokenizer()
        >>> mine.suggest_freq(("读", "书"), tune=True)
        0
        >>> mine.lcut("他在读书")
        ['他', '在', '读', '书']
        """
        is_whole = isinstance(segment, str | bytes) or not isinstance(segment, Iterable)
        parts = [as_text("segment", part) for part in ([segment] if is_whole else segment)]
        parts = list(filter(None, parts))
        if tune and len(parts) > 1:
            self._user.remove("".join(parts), parts)
        elif tune:
            self.add_word("".join(parts))
        return int(len(parts) <= 1)

    def load_userdict(self, f: WordFile) -> None:
        """Add the words of a file, with `word [freq] [tag]` on each line.

        They are added as by `add_word`, but for two kinds that have a frequency, and that the
        context may overrule: words that the model already keeps whole, and all those of a general
        dictionary, which is one that lists 的. Its tags are left to the tagger, too.

        Parameters
        ----------
        f : str, Path or an open file
            In UTF-8, unless it was opened as text.

        Raises
        ------
        YinmaError
            If the file cannot be read. Nothing is added then.

        Examples
        --------
        >>> mine = Tokenizer()
        >>> mine.load_userdict(io.StringIO("情绪价值 3 n"))
        >>> mine.lcut("提供情绪价值")
        ['提供', '情绪价值']
        """
        self._load(_read(f))

    def _load(self, entries: list[tuple[str, int | None, str | None]]) -> None:
        counted = [word for word, count, _ in entries if count]
        is_general = _COMMONEST_WORD in counted
        readings = [] if is_general else bundled_segmenter().cut_many(counted)
        familiar = {words[0] for words in readings if len(words) == 1}
        for word, count, tag in entries:
            if count and (is_general or word in familiar):
                self._user.add(word, False, None if is_general else tag)
            else:
                self.add_word(word, count, tag)

    def set_dictionary(self, dictionary_path: PathLike) -> None:
        """Start again from the words of a file, which are added as by `load_userdict`.

        Full mode and `HMM=False` then know only these, and what is added later. The other modes
        still find words that the file lacks.

        Parameters
        ----------
        dictionary_path : str or Path

        Raises
        ------
        YinmaError
            If the file cannot be read.

        Examples
        --------
        >>> from pathlib import Path
        >>> _ = Path("main.txt").write_text("研究生 5", encoding="utf-8")
        >>> mine = Tokenizer()
        >>> mine.set_dictionary("main.txt")
        >>> mine.lcut("研究生考试", HMM=False)
        ['研究生', '考', '试']
        """
        entries = _read(dictionary_path)
        self.dictionary, self._user = dictionary_path, Dictionary()
        self._load(entries)

    def initialize(self, dictionary: PathLike | None = None) -> None:
        """Load the model now, and not at the first cut. `dictionary` is as in `set_dictionary`.

        Examples
        --------
        >>> Tokenizer().initialize()
        """
        if dictionary not in (None, self.dictionary):
            self.set_dictionary(dictionary)
        self.lcut("")

    def __repr__(self) -> str:
        return f"<Tokenizer dictionary={self.dictionary!r}>"

    if not TYPE_CHECKING:  # hidden, so that type checkers still catch a misspelt name

        def __getattr__(self, name):
            raise missing("a Tokenizer", name)


#: The one behind the module's functions.
dt = Tokenizer()


def missing(owner: str, name: str) -> AttributeError:
    """The error for a name that does not exist, which says why if it is one of jieba's."""
    reason = ": yinma's model has no word frequencies" if name in _FREQUENCY_NAMES else ""
    return AttributeError(f"{owner} has no attribute {name!r}{reason}")


def _read(file: WordFile) -> list[tuple[str, int | None, str | None]]:
    try:
        if isinstance(file, str | os.PathLike):
            return list(entries_of("the dictionary", read_words(file)))
        if not hasattr(file, "read"):  # jieba takes any lines
            lines = as_list("the dictionary", file, "a path or an open file")
            return _read(io.StringIO("\n".join(as_text("a line", line) for line in lines)))
        content = file.read()
        stream = io.BytesIO(content.encode() if isinstance(content, str) else content)
        stream.name = getattr(file, "name", "the dictionary")
        return list(entries_of("the dictionary", read_words(stream)))
    except EncodingError as error:
        error.remedy = 'Save it as UTF-8, or give load_userdict open(path, encoding="gbk").'
        raise
