"""Names and numbers as short text that is safe on a terminal and in a picture.

`yinma --help` imports this, so whatever loads NumPy or rich is imported where it is used.
"""

import math
from collections.abc import Sequence

_LONGEST = 24


def width_of(text: str) -> int:
    """Terminal columns: two for a Chinese character, none for a combining mark."""
    from rich.cells import cell_len

    return cell_len(text)


def label(value: object, longest: int = _LONGEST) -> str:
    """A name or an observation, with control codes spelt out and its middle cut if it is long."""
    from yinma.checks import is_missing

    if hasattr(value, "tolist"):
        value = value.tolist()
    if is_missing(value):
        return "?"
    if isinstance(value, float):
        text = f"{value:.4g}"
    elif isinstance(value, list | tuple):
        text = ", ".join(label(part) for part in value[:longest])
    else:
        text = str(value)
        if len(text) > 4 * longest:
            text = text[: 2 * longest] + text[-2 * longest :]
        text = printable(text)
        text = text if text.strip() else f"'{text}'"
    if width_of(text) <= longest:
        return text
    head, tail = text, text[-(longest // 6) :]
    while width_of(head + ".." + tail) > longest:
        head = head[:-1]
    return head + ".." + tail


def probability(log_probability: float) -> str:
    """Four digits, also far below the range of float64."""
    if log_probability == -math.inf:
        return "0"
    if abs(log_probability) < 700:
        return f"{math.exp(log_probability):.4g}"
    if abs(log_probability) > 1e9:  # too few digits are left for a mantissa
        return f"exp({log_probability:.4g})"
    exponent, fraction = divmod(log_probability / math.log(10), 1)
    mantissa, carry = f"{10**fraction:.3e}".split("e")
    return f"{mantissa}e{int(exponent) + int(carry)}"


def share(value: float) -> str:
    """A probability in three digits, or as many as it takes to tell it from 1."""
    return next(
        text for n in range(3, 18) if (text := f"{value:.{n}g}") != "1" or value > 1 - 1e-12
    )


def aligned(rows: Sequence[Sequence[str]], width: int) -> str:
    """A table. Columns that pass `width` continue in a band below, after the first column."""
    widths = [max(map(width_of, column)) + 2 for column in zip(*rows, strict=True)]
    bands, used = [[0]], widths[0]
    for column in range(1, len(widths)):
        if used + widths[column] - 2 > width and len(bands[-1]) > 1:
            bands.append([0])
            used = widths[0]
        bands[-1].append(column)
        used += widths[column]
    return "\n\n".join(
        "\n".join(
            "".join(row[at] + " " * (widths[at] - width_of(row[at])) for at in band).rstrip()
            for row in rows
        )
        for band in bands
    )


def printable(value: object) -> str:
    """`value` as text on one line, with its control codes spelt out."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
