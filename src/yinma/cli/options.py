"""Options that several commands share."""

import glob
import os
import sys
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class Decorator(Protocol):
    """Adds options to a command."""

    def __call__(self, command: Command, /) -> Command: ...


def combined(*options: Callable[[Any], Any]) -> Decorator:
    """One decorator for several options, which the help lists in this order."""

    def decorate(command: Command, /) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given(**values: object) -> dict[str, Any]:
    """The options that the user gave, so that the library's defaults hold for the rest."""
    return {name: value for name, value in values.items() if value is not None}


def files(*, required: bool, metavar: str) -> Decorator:
    """The names of the input files."""
    return combined(
        click.argument("files", nargs=-1, required=required, metavar=metavar, callback=_expanded)
    )


def _expanded(context: click.Context, option: click.Parameter, names: Sequence[str]) -> list[str]:
    """Expand ~ and wildcards in files' names on Windows, whose shells leave that to programs."""
    if sys.platform == "win32":
        # Brackets are common in names, and are no wildcard there.
        return [
            each
            for name in map(os.path.expanduser, names)
            for each in sorted(glob.glob(name.replace("[", "[[]"))) or [name]  # noqa: PTH207
        ]
    return list(names)


def utf8_arguments(
    context: click.Context, option: click.Parameter, values: Sequence[str]
) -> list[str | None]:
    """`utf8_argument`, for an option that may be repeated."""
    return [utf8_argument(context, option, value) for value in values]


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


def settle_format(format: str | None, explain: bool, confidence: bool) -> str | None:
    """The format, after refusing one that has no place for `--explain` or `--confidence`."""
    if confidence and (explain or format in ("text", "conllu", "bed")):
        other = "--explain" if explain else f"--format {format}"
        raise click.UsageError(f"--confidence has no place in that output. Leave out {other}.")
    if explain and format not in (None, "text"):
        raise click.UsageError(f"--explain prints tables. Leave out --format {format}.")
    return format or ("json" if confidence else None)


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
confidence = click.option(
    "--confidence", is_flag=True, help="Give each word's probability too, in JSON."
)
words_encoding = click.option(
    "--words-encoding", metavar="NAME", help="The encoding of word lists.  [default: --encoding]"
)
user_words = combined(
    click.option(
        "-u",
        "--user-words",
        "word_lists",
        multiple=True,
        metavar="WORDS",
        help="A file of words to keep whole, one `word [count] [tag]` to a line. May be repeated.",
    ),
    words_encoding,
)
column = click.option(
    "--column",
    type=click.Choice(["upos", "xpos"], case_sensitive=False),
    help="The column of CoNLL-U that holds the tags.",
)
notation = combined(
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        callback=utf8_arguments,
        help="How a missing observation is written, such as -999. Among numbers, NA, ? and . "
        "always are. May be repeated.",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="The decimal mark of numbers.  [default: as a table shows, else a point]",
    ),
)
characters = click.option("--characters", is_flag=True, help="Take each character as a symbol.")
fields = click.option(
    "--field",
    "fields",
    multiple=True,
    metavar="NAME",
    callback=utf8_arguments,
    help="Read each file as a table with a step on each row, and take the column with this "
    "heading, or without headings this number. May be repeated.",
)
by = click.option(
    "--by",
    metavar="NAME",
    callback=utf8_argument,
    help="The table holds a sequence for each value in this column.",
)
sequence_input = click.option(
    "--input",
    type=click.Choice(["lines", "fasta"]),
    help="What the input is, if no table.  [default: by its name or its first line]",
)
line_input = combined(
    files(required=False, metavar="[FILE]..."),
    click.option("-t", "--text", multiple=True, metavar="TEXT", help="Read TEXT instead of files."),
)
line_output = combined(delimiter, output, encoding, threads, scheduler)
corpora = combined(
    files(required=True, metavar="CORPUS..."),
    click.option("-o", "--output", required=True, metavar="MODEL", help="The file to write."),
)
training = combined(
    click.option("--seed", type=click.IntRange(0), default=0, help="Seeds all random choices."),
    encoding,
    threads,
    scheduler,
)
