"""`yinma compile`."""

import click

from yinma.cli.process import note
from yinma.errors import YinmaError
from yinma.native import cache_files
from yinma.native.levels import X86_LEVELS
from yinma.warm_up import JOBS, compile_kernels


@click.command("compile")
@click.argument("parts", nargs=-1, type=click.Choice(list(JOBS)), metavar="[hmm|text]")
@click.option(
    "--level",
    "levels",
    multiple=True,
    type=click.Choice(list(X86_LEVELS)),
    help="Compile for these instructions. May be repeated.  [default: this machine's]",
)
@click.option("--threads", type=click.IntRange(min=1), help="The most jobs to run at once.")
def compile_ahead(parts: tuple[str, ...], levels: tuple[str, ...], threads: int | None) -> None:
    """Compile every kernel now, so that no later run waits.

    It takes a few minutes. Run it once after installing, as in a Dockerfile. Name a part to
    compile only that of hidden Markov models, or that of cutting, tagging and keywords.

    \b
      yinma compile
      yinma compile text --level x86-64-v3 --level x86-64-v4
    """
    from yinma.native.compat import LEVEL

    order = list(X86_LEVELS)
    for level in levels:
        if LEVEL not in order[order.index(level) :]:
            raise YinmaError(
                f"this machine is {LEVEL}, so it cannot run or compile {level}",
                "Compile on a machine of that level.",
            )
    folder = cache_files.writable_folder()
    for level in dict.fromkeys(levels or [LEVEL]):
        for job in compile_kernels(list(dict.fromkeys(parts or JOBS)), level, threads):
            note(f"{level}: {job}")
    click.echo(f"The kernels are in {folder}")
