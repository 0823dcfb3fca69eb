"""The few shapes that the charts need. ElementTree escapes every text and attribute."""

import re
from copy import deepcopy
from typing import NamedTuple
from xml.etree import ElementTree


def themed(name: str, on_white: str) -> str:
    """A colour that a page may set, as rendering/colours.css.jinja does in dark mode."""
    return f"var(--{name}, {on_white})"


PAPER, GRID = themed("paper", "#ffffff"), themed("grid", "#e4e7eb")
INK, MUTED = themed("ink", "#1f2933"), themed("muted", "#616e7c")
FAINT, PLAIN = themed("faint", "#8792a0"), themed("plain", "#1d4ed8")
# Keeps text readable over lines and shades.
HALO = {"stroke": PAPER, "stroke_width": "3", "paint_order": "stroke", "stroke_linejoin": "round"}


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


class Canvas:
    """An SVG drawing. Within a page it takes the page's colours; alone, it is on white."""

    def __init__(self, width: int, height: int, description: str) -> None:
        self._root = ElementTree.Element(
            "svg",
            {
                "xmlns": "http://www.w3.org/2000/svg",
                "viewBox": f"0 0 {width} {height}",
                "width": str(width),
                "height": str(height),
                "role": "img",
                "aria-label": description,
                "font-family": "system-ui, sans-serif",
                "font-size": "12",
            },
        )
        self.add("rect", width=width, height=height, rx=6, fill=PAPER)

    def add(self, tag: str, **attributes: float | str) -> ElementTree.Element:
        written = {
            name.replace("_", "-"): value if isinstance(value, str) else f"{round(value, 1):g}"
            for name, value in attributes.items()
        }
        return ElementTree.SubElement(self._root, tag, written)

    def line(
        self,
        start: tuple[float, float],
        end: tuple[float, float],
        colour: str,
        **style: float | str,
    ) -> None:
        self.add("line", x1=start[0], y1=start[1], x2=end[0], y2=end[1], stroke=colour, **style)

    def text(
        self, x: float, y: float, words: str, anchor: str = "start", **style: float | str
    ) -> None:
        """Write `words` with their middle at the height `y`."""
        self.add("text", x=x, y=y + 4, text_anchor=anchor, **{"fill": INK, **style}).text = words

    def render(self) -> str:
        return _markup(self._root)

    def render_on_white(self) -> str:
        """For a file, which may be opened by a program that knows no CSS variables."""
        root = deepcopy(self._root)
        for shape in root:
            for paint in ("fill", "stroke"):
                if colour := re.fullmatch(r"var\(.+, (.+)\)", shape.get(paint, "")):
                    shape.set(paint, colour[1])
        return _markup(root)


def _markup(root: ElementTree.Element) -> str:
    ElementTree.indent(root, space="")
    return ElementTree.tostring(root, encoding="unicode")
