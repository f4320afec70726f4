"""The tags of a user's words, in the terms of a model's tag set."""

from collections.abc import Mapping, Sequence

from yinma.text.tagsets import UNIVERSAL_OF_JIEBA


def pins_for(user_tags: Mapping[str, str], tags: Sequence[str]) -> tuple[list[str], dict[str, int]]:
    """The model's `tags` followed by those that users add, and each word's place among them.

    A tag that the model has is kept. One of jieba's becomes its Universal POS tag, if the model
    uses those. Any other is the user's own, and comes out as it was written.
    """
    labels = {tag: index for index, tag in enumerate(tags)}
    is_universal = "NOUN" in labels
    label_of = {}
    for tag in dict.fromkeys(user_tags.values()):
        name = UNIVERSAL_OF_JIEBA.get(tag.lower(), tag) if is_universal and tag not in tags else tag
        label_of[tag] = labels.setdefault(name, len(labels))
    return list(labels), {word: label_of[tag] for word, tag in user_tags.items()}
