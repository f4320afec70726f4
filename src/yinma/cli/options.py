"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    """One decorator for several options, which the help lists in this order."""

    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def utf8_argument(context: click.Context, option: click.Parameter, value: str | None) -> str | None:
    """Read an argument as UTF-8 in a locale that has no opinion, such as C."""
    try:
        return value and value.encode("utf-8", "surrogateescape").decode("utf-8")
    except UnicodeError:
        raise click.BadParameter(f"{value!r:.60} is not UTF-8 text.") from None


def output_format(*choices: str) -> Callable[[Command], Command]:
    """`--format`, which is None when it is left out."""
    return click.option(
        "--format", type=click.Choice(choices), help="The output's format.  [default: text]"
    )


def check_explain(explain: bool, format: str | None) -> None:
    """Refuse `--explain` with a format that is meant for programs."""
    if explain and format not in (None, "text"):
        raise click.UsageError(f"--explain prints tables. Leave out --format {format}.")


encoding = click.option(
    "--encoding",
    default="utf-8",
    metavar="NAME",
    help="The encoding of input files, such as gbk, big5 or utf-16. Output is always UTF-8.",
)
model_encoding = click.option(
    "--model-encoding", metavar="NAME", help="The encoding of a model in JSON.  [default: utf-8]"
)
threads = click.option(
    "--threads",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="The most threads to use.  [default: one for each core]",
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on a Dask cluster, whose workers read the files."
)
output = click.option(
    "-o", "--output", metavar="FILE", help="Write to FILE, which changes only if the run succeeds."
)
delimiter = click.option(
    "-d",
    "--delimiter",
    default=" ",
    metavar="TEXT",
    callback=utf8_argument,
    help="What plain output puts between items.  [default: one space]",
)
explain = click.option("--explain", is_flag=True, help="Show each line's trellis too.")
user_words = click.option(
    "-u",
    "--user-words",
    multiple=True,
    metavar="WORDS",
    help="A file of words to keep whole, one `word [count] [tag]` to a line. May be repeated.",
)
column = click.option(
    "--column",
    type=click.Choice(["upos", "xpos"], case_sensitive=False),
    help="The column of CoNLL-U that holds the tags.",
)
missing = click.option(
    "--missing",
    metavar="TEXT",
    callback=utf8_argument,
    help="How a missing observation is written. Among numbers, NA and ? always are.",
)
characters = click.option("--characters", is_flag=True, help="Take each character as a symbol.")
fields = click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME",
    callback=lambda context, option, names: [utf8_argument(context, option, n) for n in names],
    help="Read each file as a table with a step on each row, and take the column with this "
    "heading, or without headings this number. May be repeated.",
)
line_input = combined(
    click.argument("files", nargs=-1, metavar="[FILE]..."),
    click.option("-t", "--text", multiple=True, metavar="TEXT", help="Read TEXT instead of files."),
)
line_output = combined(delimiter, output, encoding, threads, scheduler)
