"""The options of training, which mean the same for segmenters and for taggers."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, TypeAlias

from yinma.checks import choice, whole_number
from yinma.errors import YinmaError

Method: TypeAlias = Literal["perceptron", "counts"]
METHODS = ("perceptron", "counts")
CONTEXTS = (1, 2)


class Options(NamedTuple):
    """See `Segmenter.train` and `Tagger.train`."""

    method: str
    context: int
    seed: int
    epochs: int | None

    def metadata(self) -> dict[str, Any]:
        """What a model records of them."""
        always = {"method": self.method, "context": self.context}
        if self.method == "counts":
            return always
        return always | {"seed": self.seed}


def checked_options(
    method: str | None,
    context: int | None,
    seed: int = 0,
    epochs: int | None = None,
    initial: Mapping[str, Any] | None = None,
) -> Options:
    """`initial` has the method and context of a model to go on from, which cannot change."""
    defaults = initial or {"method": "perceptron", "context": 2}
    context = defaults["context"] if context is None else context
    options = Options(
        choice("method", defaults["method"] if method is None else method, METHODS),
        whole_number("context", context, least=min(CONTEXTS), most=max(CONTEXTS)),
        whole_number("seed", seed, least=0),
        None if epochs is None else whole_number("epochs", epochs, least=1),
    )
    for name in ("method", "context") if initial else ():
        if getattr(options, name) != defaults[name]:
            raise YinmaError(
                f"{name} is {getattr(options, name)!r}, but training goes on from this initial "
                f"model with {defaults[name]!r}",
                f"Leave {name} out.",
            )
    if options.method == "counts" and epochs is not None:
        raise YinmaError("epochs is for method='perceptron'", "Use that, or leave epochs out.")
    return options
