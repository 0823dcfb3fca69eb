"""How much room a text takes. SVG does not wrap or shorten it, and the reader's font is unknown."""

import string
import unicodedata

# In ems, rounded up from DejaVu Sans, which is wider than the fonts of other systems.
_WIDTHS = {
    **dict.fromkeys(string.ascii_lowercase + string.digits + "_", 0.64),
    **dict.fromkeys("frt-()[]!", 0.42),
    **dict.fromkeys("ijlI .,:;/'", 0.34),
    **dict.fromkeys("mMW@%\u2026", 1.0),
}
_OTHER = 0.84
_FULL_WIDTH = 1.25  # ideographs and emoji


def width(text: str, size: float = 12) -> float:
    return size * sum(map(_ems, text))


def fitted(text: str, room: float, size: float = 12) -> str:
    """Too long a text loses its middle, since names of one family differ at either end."""
    if width(text, size) <= room:
        return text
    shortened = "\u2026"
    for kept in range(1, len(text)):
        longer = f"{text[:kept]}\u2026{text[-kept:]}"
        if width(longer, size) > room:
            break
        shortened = longer
    return shortened


def _ems(character: str) -> float:
    is_full_width = unicodedata.east_asian_width(character) in ("W", "F")
    return _WIDTHS.get(character, _FULL_WIDTH if is_full_width else _OTHER)
