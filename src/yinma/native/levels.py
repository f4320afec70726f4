"""The level of vector instructions that kernels are compiled for.

Code for a level runs on every processor that has it, so a cache serves machines of other makes.
"""

import platform

_V2 = {"cx16", "popcnt", "sahf", "sse3", "sse4.1", "sse4.2", "ssse3"}
_V3 = _V2 | {"avx", "avx2", "bmi", "bmi2", "f16c", "fma", "lzcnt", "movbe", "xsave"}
_V4 = _V3 | {"avx512bw", "avx512cd", "avx512dq", "avx512f", "avx512vl"}
#: The levels of the x86-64 psABI, under LLVM's names, from the lowest up.
X86_LEVELS = {"x86-64": set(), "x86-64-v2": _V2, "x86-64-v3": _V3, "x86-64-v4": _V4}


def level_of(features: str) -> str:
    """LLVM's name for the highest level within `features`, which are as in "+avx2,-avx512f"."""
    if platform.machine().lower() not in ("x86_64", "amd64"):
        return "generic"  # on ARM64, that has NEON
    present = {name[1:] for name in features.split(",") if name.startswith("+")}
    return [level for level, needed in X86_LEVELS.items() if needed <= present][-1]


def features_of(level: str) -> str:
    """The features that `level_of` takes for just this level."""
    return ",".join(f"+{name}" for name in sorted({"sse2", *X86_LEVELS.get(level, ())}))
