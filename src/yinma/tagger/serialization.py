"""Taggers as the arrays and metadata of a model file, with any tokenizer of the user's own."""

from dataclasses import replace
from typing import Any, cast

from yinma.arrays import Array
from yinma.io.model_file import Saved, pack_strings
from yinma.labeling.labeler import Labeler, check_metadata
from yinma.tagger.backend import TaggerBackend
from yinma.tagger.corpus import MAX_TAGS
from yinma.tagger.perceptron.model import PerceptronModel
from yinma.tagger.tnt.model import TnTModel
from yinma.tagger.tokenization import EnglishTokenizer, Tokenizer

_EMBEDDED = "segmenter."


def contents(
    backend: TaggerBackend, tokenizer: Tokenizer | None
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays of a tagger's file, and what it adds to the metadata."""
    arrays = backend.arrays() | {"vocabulary": pack_strings(backend.vocabulary)}
    if tokenizer is None:
        return arrays, {}
    if isinstance(tokenizer, EnglishTokenizer):
        words, tags = pack_strings(tokenizer.words), pack_strings(tokenizer.words.values())
        return arrays | {"user_words": words, "user_tags": tags}, {}
    embedded, metadata = cast(Labeler, tokenizer).contents()
    arrays |= {_EMBEDDED + name: array for name, array in embedded.items()}
    return arrays, {"segmenter": metadata}


def saved_backend(saved: Saved) -> TaggerBackend:
    """The model in a file, with everything checked."""
    check_metadata(saved, splitter=("segmenter", "tokenizer"))
    tags, vocabulary = saved.metadata.get("tags"), saved.strings("vocabulary")
    are_names = isinstance(tags, list) and all(isinstance(tag, str) and tag for tag in tags)
    if not tags or not are_names or not len(set(tags)) == len(tags) <= MAX_TAGS:
        raise saved.damaged("its tags are not a list of different names")
    if saved.metadata["method"] == "counts":
        return TnTModel.from_saved(saved, tags, vocabulary, saved.metadata["context"])
    return PerceptronModel.from_saved(saved, tags, vocabulary)


def saved_tokenizer(saved: Saved) -> Tokenizer | None:
    """The user's own tokenizer, if the file has one."""
    if "user_words" in saved.arrays:
        words, tags = saved.strings("user_words"), saved.strings("user_tags")
        if len(words) != len(tags):
            raise saved.damaged("its user words and their tags differ in number")
        return EnglishTokenizer(dict(zip(words, tags, strict=True)))
    if "segmenter" not in saved.metadata:
        return None
    from yinma.segmenter import Segmenter

    if not isinstance(metadata := saved.metadata["segmenter"], dict):
        raise saved.damaged("its segmenter has no metadata")
    names = [name for name in saved.arrays if name.startswith(_EMBEDDED)]
    arrays = {name.removeprefix(_EMBEDDED): saved.arrays[name] for name in names}
    return Segmenter.from_saved(replace(saved, kind="segmenter", arrays=arrays, metadata=metadata))
