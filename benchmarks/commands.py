"""Whole processes: starting, large files and columns, and how cost grows with the input."""

from pathlib import Path

import pyarrow as pa
import rjieba

import yinma
from benchmarks import corpora
from benchmarks.measure import (
    VERSUS,
    Finished,
    cores,
    figure,
    race,
    run_python,
    scratch_folder,
    table,
    versus,
)

FEVER = Path(__file__).parent.parent / "examples" / "fever.json"
RJIEBA_LOOP = (
    "import rjieba, sys\n"
    "with open(sys.argv[2], 'w', encoding='utf-8') as out:\n"
    "    for line in open(sys.argv[1], encoding='utf-8'):\n"
    "        out.write(' '.join(rjieba.cut(line.rstrip('\\n'))) + '\\n')"
)


def _cost(done: Finished) -> str:
    return f"{figure(done.seconds)} s, {figure(done.megabytes)} MB"


def start_up(_: Path) -> str:
    sentence = "'今天天气很好'"
    hmmlearn = (
        "from hmmlearn.hmm import CategoricalHMM as H; import numpy as np; h = H(2);"
        "h.startprob_, h.transmat_, h.emissionprob_ = np.ones(2) / 2, np.eye(2), np.eye(2);"
        "h.decode([[0]])"
    )
    fit = "import yinma as y; y.fit_unsupervised([[1.5, 2, 1, 7, 9] * 9], 2, family=y.Gaussian)"
    programs = {
        "`yinma.cut`": (["-c", f"import yinma; yinma.cut({sentence})"], True),
        "`jieba.lcut`, with its cache": (["-c", f"import jieba; jieba.lcut({sentence})"], False),
        "`rjieba.cut`": (["-c", f"import rjieba; rjieba.cut({sentence})"], False),
        "`yinma.tag`, English": (["-c", "import yinma; yinma.tag('It works.')"], True),
        "`yinma.tag`, Chinese": (["-c", f"import yinma; yinma.tag({sentence})"], True),
        "`jieba.posseg.lcut`": (["-c", f"import jieba.posseg as p; p.lcut({sentence})"], False),
        "`HMM.decode`": (
            ["-c", f"import yinma; yinma.load({str(FEVER)!r}).decode(['cold'])"],
            True,
        ),
        "`fit_unsupervised`, Gaussian": (
            ["-c", fit],
            True,
        ),
        "hmmlearn's `decode`": (["-c", hmmlearn], False),
        "`yinma cut -t`": (["-m", "yinma", "cut", "-t", sentence], True),
        "`yinma --help`": (["-m", "yinma", "--help"], False),
    }
    rows = []
    for label, (arguments, compiles) in programs.items():
        with scratch_folder() as cache:
            first, *later = (run_python(*arguments, NUMBA_CACHE_DIR=str(cache)) for _ in range(6))
        rows.append([label, f"{figure(first.seconds)} s" if compiles else "", _cost(min(later))])
    with cores(2), scratch_folder() as cache:
        seconds = run_python("-m", "yinma", "compile", NUMBA_CACHE_DIR=str(cache)).seconds
        size = sum(each.stat().st_size for each in cache.rglob("*.nbc")) / 1e6
    rows.append(
        [f"`yinma compile` on two cores, writing {figure(size)} MB", f"{figure(seconds)} s", ""]
    )
    return table(["A new process, one sentence", "Very first run", "Later runs"], rows)


def bulk(data: Path) -> str:
    lines = corpora.more_chinese_lines(data)
    text = ("\n".join(lines) + "\n").encode()
    with cores(2), scratch_folder() as folder:
        source, target = folder / "in.txt", folder / "out.txt"
        source.write_bytes(text)
        run_python("-m", "yinma", "cut", source, "-o", target)
        with source.open("ab") as file:
            file.writelines([text] * (10**9 // len(text)))
        ours = run_python("-m", "yinma", "cut", source, "-o", target)
        target.unlink()
        theirs = run_python("-c", RJIEBA_LOOP, source, target)
        column, segmenter = pa.array(lines * 3), yinma.Segmenter.load()
        calls = {
            "yinma": lambda: segmenter.cut_many(column),
            "rjieba, mapped": lambda: list(map(rjieba.cut, column.to_pylist())),
        }
        times = race(calls, seconds=2)
    file_times = {"yinma": ours.seconds, "a loop over rjieba": theirs.seconds}
    rows = [
        versus(f"`yinma cut` on 1 GB, in {figure(ours.megabytes)} MB", file_times, 1, "s"),
        versus(
            "`cut_many` on an Arrow column", times, 1e9 / 3 / sum(map(len, lines)), "ns a character"
        ),
    ]
    return table(VERSUS, rows)


def growth(data: Path) -> str:
    chinese = "\n".join(corpora.chinese_lines(data)) + "\n"
    english = "\n".join(map(" ".join, corpora.english_sentences(data))) + "\n"
    segmented = (data / "research/pku/test.txt").read_text("utf-8")
    tagged = "".join(
        " ".join(f"{word}/{tag}" for word, tag in sentence) + "\n"
        for sentence in corpora.treebank(data, "test")
    )
    symbols = yinma.load(FEVER).sample(100_000, seed=0)[0]
    observed = "".join(" ".join(symbols[n : n + 50]) + "\n" for n in range(0, len(symbols), 50))
    labelled = "normal/healthy cold/healthy dizzy/fever\n" * 20_000
    awkward = {
        "one endless line": chinese.replace("\n", "") * 6,
        "one repeated character": "好" * 10**6,
        "digits": "1234567890" * 10**5,
        "`a@`": "a@" * 500_000,
    }
    cases = [
        ("cut", "lines", chinese * 6),
        ("cut --search", "lines", chinese * 6),
        ("cut --format json", "lines", chinese * 6),
        *(("cut", *case) for case in awkward.items()),
        ("tag", "Chinese lines", chinese * 6),
        ("tag", "English lines", english * 8),
        *(("tag", *case) for case in awkward.items()),
        (f"decode {FEVER}", "lines", observed * 3),
        (f"decode {FEVER}", "one endless line", observed.replace("\n", " ") * 3),
        ("train segmenter", "a corpus", segmented),
        ("train tagger", "a corpus", tagged),
        ("train hmm", "a corpus", labelled),
        ("train hmm --states 2 --max-iter 20", "lines", observed),
        ("eval segmenter zh", "a corpus", segmented),
        ("eval tagger en", "a corpus", tagged),
        (f"eval hmm {FEVER}", "a corpus", labelled),
    ]
    rows = []
    with cores(2), scratch_folder() as folder:
        for command, kind, text in cases:
            costs = []
            output = ["-o", folder / "model.yinma"] if command.startswith("train") else []
            for times in (1, 1, 10):  # the first may compile
                (folder / "in.txt").write_text(text * times, "utf-8")
                costs.append(
                    run_python("-m", "yinma", *command.split(), folder / "in.txt", *output)
                )
            label = f"`yinma {command.replace(str(FEVER), FEVER.name)}`"
            size = f"{kind}, {figure(len(text.encode()) / 1e6)} MB"
            rows.append([label, size, _cost(costs[1]), _cost(costs[2])])
    return table(["Command", "Input", "Cost", "At ten times the size"], rows)
