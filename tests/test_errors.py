import pickle

import pytest

from yinma import EncodingError, FormatError, ImpossibleSequenceError, YinmaError


@pytest.mark.parametrize(
    "error",
    [
        YinmaError("All in one. Mend it."),
        FormatError("it is bad", "Mend it.").at("a.txt", 3),
        EncodingError("it is bad", "Mend it.").at("a.txt"),
        ImpossibleSequenceError(4, 1, at_end=True).at("a.txt", 3),
    ],
)
def test_an_error_comes_back_whole_from_another_process(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
