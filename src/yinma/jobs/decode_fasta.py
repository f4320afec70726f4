"""FASTA in; BED out, in memory that does not grow with a record. Other formats hold one whole."""

from collections.abc import Iterator

from yinma import lattice
from yinma.arrays import Ints
from yinma.display.format import printable
from yinma.errors import ImpossibleSequenceError, YinmaError
from yinma.formats.bed import bed_lines
from yinma.formats.fasta import Alphabet, Record
from yinma.hmm.model import parts_of
from yinma.jobs.decode import DecodeJob


class FastaDecoder:
    """`yinma decode` for the records of FASTA files."""

    def __init__(self, job: DecodeJob) -> None:
        self._job, self._parts = job, parts_of(job.hmm)
        self.alphabet = Alphabet(job.hmm.symbols, job.notation.missing)
        if self._parts.covariate_names:
            raise YinmaError("FASTA has no place for the model's covariates", "Give a table.")
        # The model encodes each letter once, and a record's steps are then looked up.
        self._letters = self._parts.encode(self._parts.read(self.alphabet.steps)).data
        self._chain = self._parts.chain(None, decoding=True)

    def convert(self, record: Record) -> Iterator[str]:
        """The output for one record, in pieces."""
        job = self._job
        try:
            if job.format == "bed":
                yield from bed_lines(printable(record.name), self._path(record), job.names)
            else:
                yield job.answer(self.alphabet.observations(record.stretches), record.name)
        except ImpossibleSequenceError as error:
            raise error.at(f"{record.file}, record {record.name!r:.60}") from None

    def _path(self, record: Record) -> Iterator[Ints]:
        data = (self._letters[self.alphabet.codes(each)] for each in record.stretches)
        path = lattice.decode_in_pieces(self._chain, map(self._parts.scores, data))
        return map(self._parts.state_ids, path)
