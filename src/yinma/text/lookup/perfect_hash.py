"""Perfect hashing: a key's slot comes from two multiplications, with no collisions to resolve.

Keys fall into small buckets, and each bucket has a pilot: a number, found by trial, that sends its
keys to free slots (hash and displace, as in CHD and PTHash).
"""

import numpy as np

from yinma.arrays import Array, Ints, offsets_of
from yinma.native.jit import inline, kernel
from yinma.text.lookup.hash_table import GOLDEN, HALF, MIXER

_N_PILOTS = 2**16
_KEYS_A_BUCKET = 4
_SLOTS_A_KEY = 1.12


@inline
def scrambled(key: int) -> np.uint64:
    return np.uint64(key) * GOLDEN


@inline
def scaled(hashed: np.uint64, size: int) -> int:
    """A hash as a number below `size`, which is under 2**32."""
    return np.int64((hashed >> HALF) * np.uint64(size) >> HALF)  # type: ignore[return-value]


@inline
def steered(hashed: np.uint64, pilot: int, n_slots: int) -> int:
    return scaled(hashed * np.uint64(2 * pilot + 1) * MIXER, n_slots)


@kernel
def _find_pilots(
    hashes: Array, bounds: Ints, order: Ints, pilots: Array, taken: Array, slots: Ints
) -> bool:
    """Bucket `b` has `hashes[bounds[b]:bounds[b + 1]]`. False if some bucket fits nowhere."""
    for bucket in order:
        first, last = bounds[bucket], bounds[bucket + 1]
        at, pilot = first, 0
        while at < last:
            slots[at] = steered(hashes[at], pilot, len(taken))
            if not taken[slots[at]]:
                taken[slots[at]] = True
                at += 1
                continue
            while at > first:
                at -= 1
                taken[slots[at]] = False
            pilot += 1
            if pilot == _N_PILOTS:
                return False
        pilots[bucket] = pilot
    return True


def place(keys: Ints) -> tuple[Array, Ints, int]:
    """For (N,) distinct keys: the uint16 pilots, each key's own slot, and the number of slots."""
    if not len(keys):  # spares a model with no user words the wait for a compiler
        return np.zeros(1, np.uint16), keys, 1
    hashes = keys.astype(np.uint64) * GOLDEN
    by_bucket = np.argsort(hashes)
    hashes = hashes[by_bucket]
    n_buckets = len(keys) // _KEYS_A_BUCKET + 1
    n_slots = int(len(keys) * _SLOTS_A_KEY) + 4
    while True:
        buckets = ((hashes >> HALF) * np.uint64(n_buckets) >> HALF).astype(np.int64)
        sizes = np.bincount(buckets, minlength=n_buckets)
        bounds = offsets_of(sizes)
        pilots, slots = np.zeros(n_buckets, np.uint16), np.empty(len(keys), np.int64)
        # The fullest buckets choose first, while there is most room.
        order = np.argsort(-sizes, kind="stable")
        if _find_pilots(hashes, bounds, order, pilots, np.zeros(n_slots, np.bool_), slots):
            slots[by_bucket] = slots.copy()
            return pilots, slots, n_slots
        n_buckets += n_buckets // 4 + 1
        n_slots += n_slots // 4 + 1
