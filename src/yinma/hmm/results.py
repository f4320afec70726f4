"""What `HMM.posterior_many` and `HMM.stream` return."""

from copy import deepcopy
from typing import Any

import numpy as np

from yinma import lattice
from yinma.arrays import Floats, Ints
from yinma.errors import YinmaError
from yinma.hmm.inputs.aliases import Observations
from yinma.hmm.inputs.data import Data
from yinma.hmm.inputs.parameters import logarithm
from yinma.hmm.inputs.values import Values, join
from yinma.hmm.parts import Parts

#: Short pushes wait for the filter until it is asked, or until they add up to so many steps.
_MOST_WAITING = 2048


class Posteriors(lattice.Ragged[Floats]):
    """A (T, K) array for each sequence of a batch.

    `probabilities` holds them end to end: sequence n has rows `offsets[n]` to `offsets[n + 1]`.
    """

    def __init__(self, probabilities: Floats, offsets: Ints) -> None:
        self.probabilities = probabilities
        self.offsets = offsets

    def _item(self, number: int, steps: slice) -> Floats:
        return self.probabilities[steps]

    def __repr__(self) -> str:
        return f"Posteriors({len(self):,} sequences, shape {self.probabilities.shape} in all)"


class Stream:
    """Decodes and filters a sequence as it arrives, in memory that follows the undecided stretch.

    All that `push` and `finish` return, joined, equals `decode(...).states`.

    Examples
    --------
    >>> import yinma
    >>> stream = yinma.HMM([1, 0], [[0.5, 0.5], [0, 1]], [[1, 0], [0.5, 0.5]]).stream()
    >>> stream.push([0, 0]), stream.push([1]), stream.finish()
    ([0], [0, 1], [])
    >>> stream.probabilities, round(stream.log_likelihood, 3)
    (array([0., 1.]), -1.386)
    """

    def __init__(self, parts: Parts, filtering: bool) -> None:
        self._parts = parts
        no_steps = np.empty((0, 0)) if parts.transitions.covariate_names else None
        self._decoder = lattice.OnlineViterbi(parts.chain(no_steps, decoding=True))
        #: The last steps, which a family with lags needs for the next ones.
        self._recent: Values = []
        self._filter = lattice.OnlineFilter() if filtering else None
        #: Steps that the filter has yet to take, with the covariates of their moves.
        self._waiting: list[tuple[Data, Floats | None]] = []
        self._n_waiting, self._is_finished = 0, False

    @property
    def probabilities(self) -> Floats | None:
        """(K,): of the states at the latest step, given all so far. None before the first."""
        logs = self._caught_up().log_probabilities
        return None if logs is None else self._parts.by_state(np.exp(logs))

    @property
    def log_likelihood(self) -> float:
        """That of the steps so far. After `finish` it includes `end`, and so equals `score`."""
        total, end = self._caught_up().log_likelihood, self._parts.transitions.end
        logs = self._caught_up().log_probabilities
        if self._is_finished and end is not None and logs is not None:
            owners = self._parts.state_ids(np.arange(len(logs)))
            total += float(np.logaddexp.reduce(logs + logarithm(end)[owners]))
        return total

    def _caught_up(self) -> lattice.OnlineFilter:
        if self._filter is None:
            raise YinmaError("this stream only decodes", "Make it without filtering=False.")
        if self._waiting:
            pieces, covariates = zip(*self._waiting, strict=True)
            data = pieces[0] if len(pieces) == 1 else Data.joined(pieces)
            inputs = None if covariates[0] is None else np.vstack(covariates)
            self._filter.push(self._parts.chain(inputs), self._parts.scores(data))
            self._waiting, self._n_waiting = [], 0
        return self._filter

    def _add_to_filter(self, data: Data, inputs: Floats | None) -> None:
        self._n_waiting += len(data)
        if self._n_waiting < _MOST_WAITING:  # the caller may change their array in the meantime
            self._waiting.append((Data(data.values.copy(), data.inputs), inputs))
        else:
            self._waiting.append((data, inputs))
            self._caught_up()

    def push(self, obs: Observations) -> list[Any]:
        """Take further observations.

        Parameters
        ----------
        obs : sequence of steps
            In any form that the model reads.

        Returns
        -------
        list
            The names of the states that no later observation can change.

        Raises
        ------
        ImpossibleSequenceError
            If no path explains them. The stream then stays as it was.
        YinmaError
            If one is not an observation of this model, or the stream is finished.
        """
        parts, n_lags = self._parts, self._parts.emissions.n_lags
        batch = parts.read(obs)
        data, inputs, *_ = parts.encode(batch)
        if n_lags and len(self._recent):
            pieces = [self._recent, batch.values]
            batch = batch._replace(values=join(pieces, set(map(type, pieces))))
            data = parts.encode(batch).data[len(self._recent) :]
        chain = None if inputs is None else parts.chain(inputs, decoding=True)
        certain = self._decoder.push(parts.scores(data), chain)
        if self._filter is not None and len(data):
            self._add_to_filter(data, inputs)
        if n_lags:
            self._recent = deepcopy(batch.values[-n_lags:])
        return parts.states.pick(parts.state_ids(certain))

    def finish(self) -> list[Any]:
        """End the sequence.

        Returns
        -------
        list
            The names of the remaining states.

        Raises
        ------
        ImpossibleSequenceError
            If no path may end here.
        """
        rest, self._is_finished = self._decoder.finish(), True
        return self._parts.states.pick(self._parts.state_ids(rest))
