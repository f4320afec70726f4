"""Scores of predicted words and tags against gold ones. All are fractions from 0 to 1."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise, zip_longest
from typing import NamedTuple, TypeVar

from yinma.errors import YinmaError

Gold = TypeVar("Gold")
Predicted = TypeVar("Predicted")


class WordScores(NamedTuple):
    """How well words were found. `unseen_recall` is None when the model knows every gold word."""

    precision: float
    recall: float
    f1: float
    unseen_recall: float | None
    n_words: int
    n_unseen: int


class Confusion(NamedTuple):
    """How many times one tag was taken for another."""

    gold: str
    predicted: str
    times: int


class TagScores(NamedTuple):
    """How well tags were chosen. `confusions` holds every kind of error, commonest first.

    `unseen_accuracy` is None when the model knows every gold word.
    """

    accuracy: float
    unseen_accuracy: float | None
    n_words: int
    n_unseen: int
    confusions: tuple[Confusion, ...]


def score_words(
    gold: Iterable[Sequence[str]],
    predicted: Iterable[Sequence[str]],
    known: Callable[[str], bool],
) -> WordScores:
    """Count a word as right when both its ends are, as SIGHAN does. White space is ignored."""
    is_known = cache(known)
    n_words = n_predicted = n_right = n_unseen = n_unseen_right = 0
    for index, expected, found in _paired(gold, predicted):
        text, gold_words = _spans(expected)
        found_text, found_words = _spans(found)
        if text != found_text:
            raise YinmaError(
                f"sentence {index} is {text[:40]!r} in gold, but {found_text[:40]!r} as predicted. "
                "Score two segmentations of the same text."
            )
        unseen = [span for span, word in gold_words.items() if not is_known(word)]
        n_words += len(gold_words)
        n_predicted += len(found_words)
        n_right += len(gold_words.keys() & found_words.keys())
        n_unseen += len(unseen)
        n_unseen_right += len(found_words.keys() & unseen)
    _check_not_empty(n_words)
    return WordScores(
        precision=n_right / n_predicted,
        recall=n_right / n_words,
        f1=2 * n_right / (n_words + n_predicted),
        unseen_recall=n_unseen_right / n_unseen if n_unseen else None,
        n_words=n_words,
        n_unseen=n_unseen,
    )


def score_tags(
    gold: Iterable[Sequence[tuple[str, str]]],
    predicted: Iterable[Sequence[tuple[str, str]] | Sequence[str]],
    known: Callable[[str], bool],
) -> TagScores:
    """Compare sentences of `(word, tag)` with predicted ones, which may also be bare tags."""
    is_known = cache(known)
    errors: Counter[tuple[str, str]] = Counter()
    n_words = n_unseen = n_unseen_right = 0
    for index, expected, found in _paired(gold, predicted):
        if len(expected) != len(found):
            raise YinmaError(
                f"sentence {index} has {len(expected)} gold words, but {len(found)} predicted. "
                "Tag the gold words themselves."
            )
        n_words += len(expected)
        for (word, tag), guess in zip(expected, found, strict=True):
            guessed_tag = guess if isinstance(guess, str) else guess[1]
            if guessed_tag != tag:
                errors[tag, guessed_tag] += 1
            if not is_known(word):
                n_unseen += 1
                n_unseen_right += guessed_tag == tag
    _check_not_empty(n_words)
    return TagScores(
        accuracy=(n_words - errors.total()) / n_words,
        unseen_accuracy=n_unseen_right / n_unseen if n_unseen else None,
        n_words=n_words,
        n_unseen=n_unseen,
        confusions=tuple(Confusion(*pair, times) for pair, times in errors.most_common()),
    )


def _spans(words: Sequence[str]) -> tuple[str, dict[tuple[int, int], str]]:
    """The text without its white space, and the word at each span of it."""
    kept = [word for word in words if word.strip()]
    solid = ["".join(word.split()) for word in kept]
    bounds = pairwise(accumulate(map(len, solid), initial=0))
    return "".join(solid), dict(zip(bounds, kept, strict=True))


def _paired(
    gold: Iterable[Gold], predicted: Iterable[Predicted]
) -> Iterator[tuple[int, Gold, Predicted]]:
    for index, (expected, found) in enumerate(zip_longest(gold, predicted)):
        if expected is None or found is None:
            raise YinmaError(
                f"sentence {index} is missing from {'gold' if expected is None else 'predicted'}. "
                "Give one prediction for each gold sentence."
            )
        yield index, expected, found


def _check_not_empty(n_words: int) -> None:
    if not n_words:
        raise YinmaError("gold is empty. Give at least one sentence with a word in it.")
