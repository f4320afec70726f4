"""Taggers as files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from yinma.arrays import Array
from yinma.errors import YinmaError, did_you_mean
from yinma.io.model_file import Saved, pack_strings
from yinma.io.text import PathLike, as_path
from yinma.tagger.backend import Model
from yinma.tagger.corpus import MAX_TAGS
from yinma.tagger.perceptron.model import LearnedModel, Parameters
from yinma.tagger.tnt.model import CountedModel
from yinma.tagger.tokenization import Splitter, saved_splitter, splitter_contents

BUNDLED = ("zh", "en", "en-penn")
METHODS = ("perceptron", "counts")


def model_path(name_or_path: PathLike) -> Path:
    """The file of a bundled tagger, or the user's own."""
    if isinstance(name_or_path, str) and name_or_path in BUNDLED:
        return Path(__file__).parents[1] / "models" / f"tagger-{name_or_path}.yinma"
    path = as_path(name_or_path)
    if isinstance(name_or_path, str) and name_or_path == path.stem and not path.exists():
        raise YinmaError(
            f"{name_or_path!r} is neither a bundled tagger nor a file."
            f"{did_you_mean(name_or_path, BUNDLED)} Give a path, or one of {', '.join(BUNDLED)}."
        )
    return path


def contents(
    model: Model, metadata: Mapping[str, Any], splitter: "Splitter | None"
) -> tuple[dict[str, Array], dict[str, Any]]:
    """The arrays and the metadata of a tagger's file."""
    arrays, more = splitter_contents(splitter)
    arrays |= model.arrays()
    return {**arrays, "vocabulary": pack_strings(model.vocabulary)}, {**metadata, **more}


def restored(saved: Saved) -> "tuple[Model, dict[str, Any], Splitter | None]":
    """The inverse of `contents`, with everything checked."""
    metadata = {name: value for name, value in saved.metadata.items() if name != "segmenter"}
    allowed = {"method": METHODS, "context": (1, 2), "splitter": ("segmenter", "tokenizer")}
    for name, values in allowed.items():
        if metadata.get(name) not in values or isinstance(metadata[name], float):
            raise saved.damaged(f"its {name} is {metadata.get(name)!r:.40}")
    tags, vocabulary = metadata.get("tags"), saved.strings("vocabulary")
    are_names = isinstance(tags, list) and all(isinstance(tag, str) and tag for tag in tags)
    if not tags or not are_names or not len(set(tags)) == len(tags) <= MAX_TAGS:
        raise saved.damaged("its tags are not a list of different names")
    model: Model
    if metadata["method"] == "counts":
        model = CountedModel.from_saved(saved, tags, vocabulary, metadata["context"])
    else:
        model = LearnedModel(tags, vocabulary, Parameters.from_saved(saved, len(tags)))
    return model, metadata, saved_splitter(saved)
