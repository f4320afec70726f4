"""The tag sets that corpora and word lists use, and how they correspond."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice

from yinma.errors import YinmaError

# jieba's tags come from the People's Daily corpus. Classifiers (q) are nouns, as in the treebanks.
_JIEBA_TAGS_BY_UNIVERSAL = {
    "NOUN": "n ng an vn f s t tg j g q",
    "PROPN": "nr nrfg nrt ns nt nw nz per loc org",
    "VERB": "v vd vg vi vq i l",
    "ADJ": "a ag b z",
    "ADV": "ad d df dg",
    "PRON": "r rg rr rz",
    "NUM": "m mg mq",
    "ADP": "p",
    "CCONJ": "c",
    "PART": "u ud ug uj ul uv uz y h k",
    "INTJ": "e o",
    "PUNCT": "w",
    "X": "x nx eng zg",
}
#: The Universal POS tag of each of jieba's tags.
UNIVERSAL_OF_JIEBA = {
    tag: universal for universal, tags in _JIEBA_TAGS_BY_UNIVERSAL.items() for tag in tags.split()
}
UNIVERSAL_TAGS = frozenset({*_JIEBA_TAGS_BY_UNIVERSAL, "AUX", "DET", "SCONJ", "SYM"})

# Tag sets that have nothing to do with each other can still share a rare tag, such as SYM.
_LEAST_SHARED = 0.1


def is_universal(tags: Collection[str]) -> bool:
    """Whether most of a model's tags are Universal POS tags."""
    return 2 * len(UNIVERSAL_TAGS.intersection(tags)) > len(tags)


def check_tag_set(gold_tags: Iterable[str], model_tags: Collection[str]) -> None:
    """Refuse gold data, given as the tag of each word, that is in another tag set than a model."""
    counts = Counter(gold_tags)
    if sum(counts[tag] for tag in set(model_tags)) < _LEAST_SHARED * counts.total():
        raise YinmaError(
            f"the gold tags ({_some(counts)}) are not the model's ({_some(model_tags)}): "
            "they share none, or next to none",
            "Give gold data in the model's tag set. In CoNLL-U, choose upos or xpos with --column "
            "(in Python, column=).",
        )


def _some(tags: Iterable[str]) -> str:
    return ", ".join(map(repr, islice(tags, 4))) + "…"


def is_verb_tag(tag: str) -> bool:
    """Whether a tag is for verbs, which nearly every tag set spells with a V."""
    return tag.upper().startswith("V") or tag in ("AUX", "MD")
