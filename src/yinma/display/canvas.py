"""A picture as a list of shapes and texts, in pixels from the top left, and its files."""

import io
from html import escape
from typing import Any, Literal, NamedTuple, TypeAlias

from yinma.errors import YinmaError
from yinma.extras import require
from yinma.io.atomic import atomic_write
from yinma.io.text import PathLike, as_path

#: Pixels as x + y * 1j, which makes the geometry of arrows short.
Point: TypeAlias = complex
#: An SVG path command, M, L, C or Z, with its points.
Command: TypeAlias = tuple[str, tuple[Point, ...]]
Anchor: TypeAlias = Literal["start", "middle", "end"]

FONTS = ("DejaVu Sans", "Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei")
INK = "#1f2933"
#: From the middle of a line of text down to its baseline, in font sizes.
BASELINE = 0.35

_POINTS_PER_INCH = 72
_LONGEST_SIDE = 16_000
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


class Shape(NamedTuple):
    commands: list[Command]
    fill: str = "none"
    stroke: str = "none"
    width: float = 1.0


class Text(NamedTuple):
    """One line, centred vertically on `at`. Pass names through `format.label` first."""

    at: Point
    text: str
    size: float = 13
    colour: str = INK
    anchor: Anchor = "middle"
    bold: bool = False


class Picture:
    """A drawing that shows in a notebook, and saves as SVG, PNG or PDF.

    Parameters
    ----------
    title : str
    size : complex
        The width and the height in pixels, as `width + height * 1j`.
    marks : list of Shape and Text
        Later ones lie on top.

    Examples
    --------
    >>> picture = Picture("Greeting", 80 + 30j, [Text(40 + 15j, "hello")])
    >>> picture.width, picture.height
    (80, 30)
    """

    def __init__(self, title: str, size: Point, marks: list[Shape | Text]) -> None:
        self.title, self.marks = title, marks
        self.width, self.height = round(size.real), round(size.imag)

    def svg(self) -> str:
        """The picture as an SVG document. Names stay text, and can be searched and copied.

        Returns
        -------
        str

        Examples
        --------
        >>> ">hello</text>" in Picture("Greeting", 80 + 30j, [Text(40 + 15j, "hello")]).svg()
        True
        """
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width}" '
                f'height="{self.height}" viewBox="0 0 {self.width} {self.height}" '
                f'font-family="{", ".join(FONTS)}, sans-serif" stroke-linejoin="round">',
                f"<title>{escape(self.title)}</title>",
                '<rect width="100%" height="100%" fill="#ffffff"/>',
                *(_text(mark) if isinstance(mark, Text) else _path(mark) for mark in self.marks),
                "</svg>\n",
            ]
        )

    def save(self, path: PathLike) -> None:
        """Write the picture, replacing the file only once it is whole.

        Parameters
        ----------
        path : str or path
            A name that ends in .svg, or with the `plot` extra in .png or .pdf.

        Raises
        ------
        YinmaError
            For another ending, a missing extra, or a file that cannot be written.

        Examples
        --------
        >>> Picture("Greeting", 80 + 30j, [Text(40 + 15j, "hello")]).save("greeting.svg")
        """
        suffix = as_path(path).suffix.lower()
        if suffix == ".svg":
            content = self.svg().encode()
        elif suffix in (".png", ".pdf"):
            content = _render(self, suffix[1:])
        else:
            raise YinmaError(f"path is {str(path)!r}. Give a name that ends in .svg, .png or .pdf.")
        with atomic_write(path) as file:
            file.write(content)

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"Picture({self.title!r}, {self.width} x {self.height}); save it with .save('x.svg')"


def _number(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0")


def _path(shape: Shape) -> str:
    outline = "".join(
        letter + " ".join(f"{_number(point.real)},{_number(point.imag)}" for point in points)
        for letter, points in shape.commands
    )
    stroke = f' stroke="{shape.stroke}" stroke-width="{_number(shape.width)}"'
    return f'<path d="{outline}" fill="{shape.fill}"{stroke if shape.stroke != "none" else ""}/>'


def _text(text: Text) -> str:
    weight = ' font-weight="bold"' if text.bold else ""
    return (
        f'<text x="{_number(text.at.real)}" y="{_number(text.at.imag + BASELINE * text.size)}" '
        f'font-size="{text.size}" fill="{text.colour}" text-anchor="{text.anchor}"{weight}>'
        f"{escape(text.text)}</text>"
    )


def _render(picture: Picture, file_format: str) -> bytes:
    """PNG at twice the picture's size, or PDF. These need fonts, so Matplotlib draws them."""
    inches = picture.width / _POINTS_PER_INCH, picture.height / _POINTS_PER_INCH
    figure = require("matplotlib.figure", "plot").Figure(figsize=inches, facecolor="white")
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, picture.width), ylim=(picture.height, 0))
    axes.set_axis_off()
    installed = set(require("matplotlib.font_manager", "plot").get_font_names())
    fonts = [name for name in FONTS if name in installed]
    for layer, mark in enumerate(picture.marks):
        if isinstance(mark, Text):
            axes.text(
                mark.at.real,
                mark.at.imag + BASELINE * mark.size,
                mark.text,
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
