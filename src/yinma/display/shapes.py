"""The colours and figures that the pictures share."""

from collections.abc import Iterable
from itertools import pairwise

from yinma.display.canvas import Command, Point, Shape, Text
from yinma.display.format import width_of

WHITE, PAPER, RULE, FAINT, MUTED = "#ffffff", "#f5f7fa", "#cbd2d9", "#9aa5b1", "#52606d"
ACCENT = "#c2410c"
BLUE = "#0072b2"
#: One for each state. The first six stay apart for colour-blind readers.
COLOURS = (
    *(BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9"),
    *("#d55e00", "#6a3d9a", "#b5bd22", "#8c564b", "#17405e"),
)
MARGIN = 20


def tint(colour: str, strength: float) -> str:
    """A colour mixed with white: 1 leaves it as it is."""
    channels = (round(255 - strength * (255 - value)) for value in bytes.fromhex(colour[1:]))
    return "#" + bytes(channels).hex()


def text_width(texts: Iterable[str], size: float) -> float:
    """Room for the longest of the texts. Fonts differ, so this errs on the wide side."""
    ems = (0.56 * width_of(text) + 0.14 * sum(map(_is_broad, text)) for text in texts)
    return size * max(ems, default=0)


def _is_broad(character: str) -> int:
    return 3 if character in "mwMW@%" else int(character.isupper() or character.isdigit())


def outline(points: Iterable[Point], closed: bool = False) -> list[Command]:
    first, *rest = points
    commands: list[Command] = [("M", (first,)), ("L", tuple(rest or [first]))]
    return [*commands, ("Z", ())] if closed else commands


def rectangle(corner: Point, size: Point) -> list[Command]:
    return outline([corner, corner + size.real, corner + size, corner + size.imag * 1j], True)


def box(centre: Point, size: Point, fill: str, stroke: str = "none", width: float = 1) -> Shape:
    """A rectangle with round corners."""
    radius, half = min(7, size.imag / 2, size.real / 2), size / 2
    corners = [centre + each for each in (-half, half.conjugate(), half, -half.conjugate())]
    commands: list[Command] = []
    for corner, (into, out) in zip(corners, pairwise([-1j, 1, 1j, -1, -1j]), strict=True):
        before, after = corner - radius * into, corner + radius * out
        commands.append(("L" if commands else "M", (before,)))
        commands.append(("C", (0.45 * before + 0.55 * corner, 0.45 * after + 0.55 * corner, after)))
    return Shape([*commands, ("Z", ())], fill, stroke, width)


def arrow(curve: tuple[Point, Point, Point, Point], colour: str, width: float) -> list[Shape]:
    """A cubic curve with a head at its last point."""
    tail, first, second, tip = curve
    heading, length = (tip - second) / abs(tip - second), 5 + 1.6 * width
    base = tip - length * heading
    head = [tip, base + 0.45j * length * heading, base - 0.45j * length * heading]
    shaft: list[Command] = [("M", (tail,)), ("C", (first, second, base + heading))]
    return [Shape(shaft, stroke=colour, width=width), Shape(outline(head, True), colour)]


def captions(lines: list[str], top: float, width: float) -> tuple[list[Text], Point]:
    """Lines of small print from `top` down, and the size of a picture that ends with them."""
    texts = [
        Text(complex(MARGIN, top + 18 * row + 8), line, 12, MUTED, "start")
        for row, line in enumerate(lines)
    ]
    width = max(width, 2 * MARGIN + text_width(lines, 12))
    return texts, complex(width, top + 18 * len(lines) + MARGIN / 2)
