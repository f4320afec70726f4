"""What `HMM.posterior_many` and `HMM.stream` return."""

from copy import deepcopy
from typing import Any

import numpy as np

from yinma import lattice
from yinma.arrays import Floats, Ints
from yinma.hmm.inputs.aliases import Observations
from yinma.hmm.inputs.values import Values, join
from yinma.hmm.parts import Parts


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
    """Decodes a sequence as it arrives, in memory that follows the undecided stretch.

    All that `push` and `finish` return, joined, equals `decode(...).states`.

    Examples
    --------
    >>> import yinma
    >>> stream = yinma.HMM([1, 0], [[0.5, 0.5], [0, 1]], [[1, 0], [0.5, 0.5]]).stream()
    >>> stream.push([0, 0]), stream.push([1]), stream.finish()
    ([0], [0, 1], [])
    """

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        no_steps = np.empty((0, 0)) if parts.transitions.covariate_names else None
        self._decoder = lattice.OnlineViterbi(parts.chain(no_steps, decoding=True))
        #: The last steps, which a family with lags needs for the next ones.
        self._recent: Values = []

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
        return self._parts.states.pick(self._parts.state_ids(self._decoder.finish()))
