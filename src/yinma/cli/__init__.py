"""The `yinma` command. Commands import what they need as they run, so `--help` loads no Numba."""

import click

from yinma import __version__
from yinma.cli.commands.compile import compile_ahead
from yinma.cli.commands.cut import cut
from yinma.cli.commands.decode import decode
from yinma.cli.commands.eval import evaluate
from yinma.cli.commands.inspect import inspect
from yinma.cli.commands.keywords import keywords
from yinma.cli.commands.tag import tag
from yinma.cli.commands.train import train
from yinma.cli.process import Commands, run_as_process

__all__ = ["app", "main"]


@click.group(
    "yinma",
    cls=Commands,
    commands=[cut, tag, keywords, decode, train, evaluate, inspect, compile_ahead],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="yinma")
def app() -> None:
    """Hidden Markov models, Chinese word segmentation and part-of-speech tagging.

    \b
      yinma cut -t 我们在野生动物园玩
      yinma tag -t "Time flies like an arrow."
      yinma train tagger train.conllu -o my.yinma

    Exit status: 0, 1 for bad input, 2 for bad usage.
    """


def main() -> None:
    """Run the command line of this process, and exit."""
    run_as_process(app)
