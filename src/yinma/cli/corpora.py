"""What every kind of `yinma train` shares: corpora in, a model file out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from yinma.cli import options
from yinma.cli.io import check_inputs, check_outputs, connection, read_all

if TYPE_CHECKING:
    from yinma.hmm import HMM
    from yinma.segmenter import Segmenter
    from yinma.tagger import Tagger

corpora = options.combined(
    click.argument("corpora", nargs=-1, required=True, metavar="CORPUS..."),
    click.option("-o", "--output", required=True, metavar="MODEL", help="The file to write."),
)
common = options.combined(
    click.option("--seed", type=click.IntRange(0), default=0, help="Seeds all random choices."),
    options.encoding,
    options.threads,
    options.scheduler,
)


@dataclass(frozen=True)
class Training:
    """The options that every kind of training has."""

    corpora: Sequence[str]
    output: str
    seed: int
    encoding: str
    threads: int | None
    scheduler: str | None

    def check(self, *other_inputs: str | None, method: str = "counts") -> None:
        """Refuse what cannot work now, and not when the training is over."""
        if self.scheduler and method != "counts":
            raise click.UsageError("A cluster trains by counting only. Give --method counts.")
        if self.output == "-":
            raise click.UsageError("-o needs a file's name. For a pipe, give /dev/stdout.")
        check_inputs(self.corpora, self.scheduler)
        check_outputs([self.output], [*self.corpora, *other_inputs])

    def read(self, reader: Callable[..., list[Any]]) -> list[Any]:
        """The sentences or sequences of all the corpora."""
        return read_all(self.corpora, reader, self.encoding)

    def on_cluster(self, function: str, **arguments: Any) -> Any:
        """What that function of `yinma.cluster` makes of the corpora."""
        from yinma import cluster

        with connection(str(self.scheduler)) as client:
            train = getattr(cluster, function)
            return train(client, self.corpora, encoding=self.encoding, **arguments)

    def save(self, model: HMM | Segmenter | Tagger, **metadata: Any) -> None:
        """Write the model, with a note of what it was trained on."""
        sources = [Path(name).name for name in self.corpora]
        model.with_metadata(sources=sources, **metadata).save(self.output)
