"""The few shapes that the charts need. ElementTree escapes every text and attribute."""

from typing import NamedTuple
from xml.etree import ElementTree

INK, MUTED, GRID = "#1f2933", "#616e7c", "#e4e7eb"
# Keeps text readable over lines and shades.
HALO = {"stroke": "#fff", "stroke_width": "3", "paint_order": "stroke"}


class Box(NamedTuple):
    left: float
    right: float
    top: float
    bottom: float


class Canvas:
    """An SVG drawing on white, so that it also reads on a dark page."""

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
        self.add("rect", width=width, height=height, rx=6, fill="#fff")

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
        ElementTree.indent(self._root, space="")
        return ElementTree.tostring(self._root, encoding="unicode")
