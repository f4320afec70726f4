"""Sizes past which yinma refuses at once, instead of exhausting memory."""

from yinma.errors import YinmaError

MAX_DENSE_STATES = 10_000
MAX_SPARSE_STATES = 10_000_000
MAX_NBEST = 100_000
MAX_LINE_CHARACTERS = 250_000_000
MAX_MODEL_BYTES = 4 * 2**30
MAX_TABLE_BYTES = 16 * 2**30


def check_table(what: str, n_bytes: int, remedy: str) -> None:
    """Refuse a working table of more than `MAX_TABLE_BYTES`."""
    if n_bytes > MAX_TABLE_BYTES:
        raise YinmaError(
            f"{what} would take {n_bytes / 2**30:,.1f} GiB, over the limit of "
            f"{MAX_TABLE_BYTES // 2**30} GiB. {remedy}"
        )
