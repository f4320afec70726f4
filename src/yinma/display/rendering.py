"""A picture's shapes and texts through Matplotlib, for the formats that need fonts."""

import io
from typing import Any

from yinma.display.canvas import BASELINE, FONTS, Picture, Shape, Text
from yinma.extras import require

_POINTS_PER_INCH = 72
_LONGEST_SIDE = 16_000
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


def render(picture: Picture, file_format: str) -> bytes:
    """PNG at twice the picture's size, or PDF."""
    inches = picture.width / _POINTS_PER_INCH, picture.height / _POINTS_PER_INCH
    figure = require("matplotlib.figure", "plot").Figure(figsize=inches, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, picture.width), ylim=(picture.height, 0))
    axes.set_axis_off()
    installed = set(require("matplotlib.font_manager", "plot").get_font_names())
    fonts = [name for name in FONTS if name in installed]
    for layer, mark in enumerate(picture.marks):
        if isinstance(mark, Text):
            axes.text(
                *(mark.at.real, mark.at.imag + BASELINE * mark.size, mark.text),
                size=mark.size,
                color=mark.colour,
                horizontalalignment=_ALIGNMENTS[mark.anchor],
                weight="bold" if mark.bold else "normal",
                family=fonts,
                parse_math=False,
                usetex=False,
                zorder=layer,
            )
        elif mark.commands:
            axes.add_artist(_patch(mark, layer))
    content = io.BytesIO()
    dots_per_inch = min(2 * _POINTS_PER_INCH, _LONGEST_SIDE / max(inches))
    figure.savefig(content, format=file_format, dpi=dots_per_inch)
    return content.getvalue()


def _patch(shape: Shape, layer: int) -> Any:
    path = require("matplotlib.path", "plot").Path
    codes = {"M": path.MOVETO, "L": path.LINETO, "C": path.CURVE4, "Z": path.CLOSEPOLY}
    steps = [(codes[letter], at) for letter, points in shape.commands for at in points or (0j,)]
    return require("matplotlib.patches", "plot").PathPatch(
        path([(at.real, at.imag) for _, at in steps], [code for code, _ in steps]),
        facecolor=shape.fill,
        edgecolor=shape.stroke,
        linewidth=shape.width,
        joinstyle="round",
        zorder=layer,
    )
