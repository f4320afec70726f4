import gzip
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import yinma
from tests.command import invoke, records, refusal, run
from yinma.io import text as text_io

MODEL = Path(__file__).parents[2] / "examples" / "cpg.json"
CPG = yinma.HMM.load(MODEL)
GENOME = {
    "chr1": "AT" * 40 + "CG" * 20 + "N" * 70 + "GC" * 20 + "TA" * 40 + "NRY",
    "empty": "",
    "chr2": "GC" * 45 + "AAT" * 30,
}


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fasta(width=60, spell=str):
    def wrapped(bases):
        return "".join(spell(bases[at : at + width]) + "\n" for at in range(0, len(bases), width))

    return "".join(f">{name} a note; > 5 kb\n{wrapped(bases)}" for name, bases in GENOME.items())


def bed_by_the_library():
    return "".join(
        f"{name}\t{start}\t{end}\t{state}\n"
        for name, bases in GENOME.items()
        for state, start, end in CPG.decode([b if b in "ACGT" else None for b in bases]).segments()
    )


@pytest.mark.parametrize("block_bytes", [1, 7, 2**18])
@pytest.mark.parametrize(
    "text",
    [
        fasta(),
        fasta(10**6).rstrip(),
        fasta(13, str.lower),
        fasta(spell=lambda line: line.replace("T", "U").replace("N", "-")),
        fasta(spell=lambda line: f" {line[:10]}\xa0{line[10:]}\t\n"),
        "\ufeff" + fasta().replace("\n", "\r\n"),
        "; a comment\n\n" + fasta().replace("\n>chr2", "\n;another\n\ufeff> chr2"),
        fasta().replace("\n>empty", ">empty"),
    ],
    ids=["wrapped", "unwrapped", "masked", "rna", "spaced", "windows", "comments", "joined"],
)
def test_every_spelling_gives_the_same_segments(text, block_bytes, monkeypatch):
    monkeypatch.setattr(text_io, "BLOCK_BYTES", block_bytes)
    Path("genome.FA.gz").write_bytes(gzip.compress(text.encode()))
    assert run("decode", MODEL, "genome.FA.gz") == bed_by_the_library()
    assert bed_by_the_library().count("island") == 2


def test_fasta_is_known_by_its_first_lines():
    Path("genome.txt").write_text(fasta())
    assert run("decode", MODEL, "genome.txt") == bed_by_the_library()
    assert run("decode", MODEL, "--format", "bed", input=fasta()) == bed_by_the_library()
    command = [sys.executable, "-m", "yinma", "decode", MODEL]
    piped = subprocess.check_output(command, input=fasta(), text=True)
    assert piped == bed_by_the_library()
    yinma.HMM([1], [[1]], [[0.5, 0.5]], symbols=">a").save("arrows.json")
    assert run("decode", "arrows.json", "-t", ">a", "-t", "aa") == "0 0\n0 0\n"


def test_a_model_may_have_small_letters_and_n_as_symbols():
    yinma.HMM([1 / 3] * 3, np.full((3, 3), 1 / 3), np.eye(3), symbols="AaN").save("masks.json")
    assert run("decode", "masks.json", "--format", "text", "-t", ">x\nAaNn") == "0 1 2 2\n"


def test_other_formats_take_a_record_whole():
    arguments = "decode", MODEL, "--input", "fasta", "--confidence", "--plot", "first.svg"
    found = records(invoke(arguments, fasta()).stdout)
    assert [each["sequence"] for each in found] == list(GENOME)
    assert found[2]["states"] == CPG.decode(GENOME["chr2"]).states
    assert len(found[0]["probabilities"]) == len(GENOME["chr1"])
    assert "island" in Path("first.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nACGT\n", "line 2: 'ACGT' stands before the first record"),
        ("", "holds no record"),
        ("@read1\nACGT\n+\nIIII\n", "line 1: '@read1' stands before"),
        (">a\nAC\n>\nAC\n", "line 3: this record has no name"),
        (">a\nACGT\n\nMKLV\n", "line 4: 'L' in the record 'a' is none of the symbols ACGT"),
        (">a\nAC\nA中\n", "line 3: '中'"),
    ],
)
def test_what_is_not_fasta_is_named(text, message):
    Path("x.fa").write_text(text, "utf-8")
    assert message in refusal("decode", MODEL, "x.fa", "-o", "x.bed")
    assert not Path("x.bed").exists()


def test_a_model_must_suit_the_letters():
    yinma.HMM([1], [[1]], yinma.Poisson([1])).save("counts.json")
    assert "the model emits numbers" in refusal("decode", "counts.json", "-t", ">a\nAC")
    yinma.HMM([1], [[1]], [[1, 0]], symbols="AC").save("only-a.json")
    assert "record 'b': the sequence is impossible: no path reaches step 2" in refusal(
        "decode", "only-a.json", "-t", ">a\nA\n>b\nAA\nC"
    )


def test_a_repeated_name_is_pointed_out():
    result = invoke(["decode", MODEL, "-t", ">Mus musculus 1\nA\n>Mus musculus 2\nC"], None)
    assert "line 3: an earlier record is also named 'Mus'" in result.stderr


def test_memory_does_not_follow_a_line_or_a_gap():
    # Through a gap, this model's paths never meet.
    moves = [[0.99, 0.01], [0.01, 0.99]]
    yinma.HMM(**CPG.arguments() | {"transitions": moves}).save("even.json")
    peaks = []
    for n_bases in (10, 10**6, 8 * 10**6):
        Path("x.fa").write_text(f">x\n{'AT' * n_bases}C{'N' * n_bases}AAAA\n")
        tracemalloc.start()
        assert run("decode", "even.json", "x.fa") == f"x\t0\t{3 * n_bases + 5}\tbackground\n"
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 2 * 10**6
