"""The tags of a user's words, in the terms of a model's tag set."""

from collections.abc import Mapping, Sequence

# Word lists for jieba use its tags, which come from the People's Daily corpus.
_JIEBA_TAGS = {
    "NOUN": "n ng an vn f s t tg j g",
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
_UNIVERSAL = {tag: universal for universal, tags in _JIEBA_TAGS.items() for tag in tags.split()}
_UNIVERSAL["q"] = "NOUN"  # classifiers, as the treebank has them


def pins_for(user_tags: Mapping[str, str], tags: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """The model's `tags` followed by those that users add, and each word's place among them.

    A tag that the model has is kept. One of jieba's becomes its Universal POS tag, if the model
    uses those. Any other is the user's own, and comes out as it was written.
    """
    labels = {tag: index for index, tag in enumerate(tags)}
    is_universal = "NOUN" in labels
    label_of = {}
    for tag in dict.fromkeys(user_tags.values()):
        name = _UNIVERSAL.get(tag.lower(), tag) if is_universal and tag not in tags else tag
        label_of[tag] = labels.setdefault(name, len(labels))
    return list(labels), {word: label_of[tag] for word, tag in user_tags.items()}
