"""Seeded damage, for fuzzing readers."""

import random
from collections.abc import Iterator

_SPLINTERS = [
    *(each.encode() for each in "\t\n\r /_[]#-.,;019\0\ufeff\u3000\u2028中"),
    *(b"\xff", b"\xe4", b"]nt", b"\n\n", b"9" * 5000),
]


def mutations(data: bytes, count: int, seed: int = 0) -> Iterator[bytes]:
    """Copies of `data`, each with a few stretches removed, repeated or replaced."""
    rng = random.Random(seed)
    for _ in range(count):
        copy = bytearray(data)
        for _ in range(rng.randint(1, 4)):
            begin = rng.randrange(len(copy) + 1)
            end = begin + rng.choice([0, 1, 1, 3, 20])
            copy[begin:end] = rng.choice([b"", copy[begin:end] * 2, *rng.sample(_SPLINTERS, 3)])
        yield bytes(copy)
