"""Rerun the benchmarks, and print the tables of docs/speed.md and of other pages."""

import argparse
import os
import platform
import re
import subprocess
import sys
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.headlines import summaries
from benchmarks.measure import ALL_CORES, cores

DOCS = Path(__file__).parent.parent / "docs"
SECTIONS = {
    **dict.fromkeys(
        ["decode", "decode_sticky", "score", "posterior", "baum_welch", "hmm_calls", "hmm_scale"],
        "hmm",
    ),
    **dict.fromkeys(["confidence", "adaptation"], "correcting"),
    **dict.fromkeys(["cutting", "cutting_training"], "cutting"),
    **dict.fromkeys(["tagging", "tagging_training"], "tagging"),
    **dict.fromkeys(["mining", "search_scores", "keyword_scores", "sentence_scores"], "mining"),
    **dict.fromkeys(["start_up", "bulk", "growth"], "commands"),
    **dict.fromkeys(["published", "published_marks"], "published"),
    **dict.fromkeys(["regimes", "response_times"], "fitting"),
    **dict.fromkeys(["short_fits", "long_fits"], "default_fits"),
    **dict.fromkeys(["transition_forms", "two_cores"], "hmm_forms"),
    **dict.fromkeys(["families", "other_jobs", "cluster"], "scaling"),
    "genomes": "genomes",
    **dict.fromkeys(["coverage", "coverage_of_regimes"], "coverage"),
}
#: These need no peer, and do not depend on the machine that `setup` describes.
UNTIMED = {"published", "published_marks", "coverage", "coverage_of_regimes"}
PACKAGES = [
    "numpy",
    "numba",
    "hmmlearn",
    "dynamax",
    "jax",
    "librosa",
    "jieba",
    "rjieba",
    "ltp-extension",
    "nltk",
    "python-crfsuite",
    "rustling",
    "pyarrow",
    "statsmodels",
]


def setup() -> str:
    processor = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(model name|cpu family|flags)\s*: (.*)", processor, re.MULTILINE))
    vectors = " with AVX-512" if "avx512f" in fields.get("flags", "") else ""
    versions = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    return (
        f"{len(ALL_CORES)} cores of {fields.get('model name', platform.machine())} (family "
        f"{fields.get('cpu family', 'unknown')}){vectors}, {platform.system()}, "
        f"Python {platform.python_version()}, {versions}."
    )


def _write(name: str, text: str, page: Path | None = None) -> None:
    """Replace what stands between the section's mark and the next end mark, on whichever page."""
    mark = f"<!-- {name} -->"
    if page is None:
        (page,) = (each for each in DOCS.glob("*.md") if mark in each.read_text("utf-8"))
    before, _, rest = page.read_text("utf-8").partition(mark)
    page.write_text(f"{before}{mark}\n{text}\n{rest[rest.index('<!-- end -->') :]}", "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of corpora (docs/corpora.md)")
    parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
    parser.add_argument("--write", action="store_true", help="put the tables into the docs")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no such section: {', '.join(unknown)}")
    if options.child:
        (name,) = options.sections
        # Pinned before the imports, so that the peers' thread pools start on that core too.
        with cores(1):
            print(getattr(import_module(f"benchmarks.{SECTIONS[name]}"), name)(options.data))
        return

    # These would slow a peer's BLAS, and everyone's start.
    handicaps = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in handicaps}
    chosen = options.sections or list(SECTIONS)
    for name in chosen if UNTIMED.issuperset(chosen) else ["setup", *chosen]:
        command = [sys.executable, "-m", "benchmarks", "--child", str(options.data), name]
        text = (
            setup()
            if name == "setup"
            else subprocess.check_output(command, env=environment, encoding="utf-8").strip()
        )
        print(f"## {name}\n\n{text}\n", flush=True)
        if options.write:
            _write(name, text)
    for page, text in summaries().items() if options.write else ():
        _write("summary", text, page)


if __name__ == "__main__":
    main()
