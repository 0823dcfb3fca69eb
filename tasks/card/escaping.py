"""Foreign text in Markdown: shown as it is, never read as a link, a tag, a table or a formula."""

import re
from collections.abc import Iterable, Sequence

from ..drawing.formats import one_line, short_name

_MARKUP = re.compile(
    r"""[\\`*\[\]<>&|~${}@]
    | (?<![^\W_])_ | _(?![^\W_])    # an underscore within a word is no emphasis
    | :(?=\S) | (?<=www)\. | \.(?=[^\W\d_]{2})  # bare addresses become links, and :name: an emoji
    """,
    re.VERBOSE | re.IGNORECASE,
)
_PLAIN_NAME = re.compile(r"[\w .,:/=()+-]+")


def text(words: str) -> str:
    """Words for the middle of a line. Character references are text to every Markdown dialect."""
    return _MARKUP.sub(lambda match: f"&#{ord(match[0])};", one_line(words))


def name(words: str) -> str:
    """A class, column or dataset name, in code type."""
    words = short_name(words)
    return f"`{words}`" if _PLAIN_NAME.fullmatch(words) else f"<code>{text(words)}</code>"


def table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Of cells that are Markdown already."""
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ["---"] * len(head), *rows))
