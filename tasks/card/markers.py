"""Finding and replacing the marked section, leaving every other byte of the card as it is."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.token import Token

from ...symmetry.errors import InputError

START, END = "<!-- symaudit:start -->", "<!-- symaudit:end -->"

_MARKER = re.compile(r"<!--\s*symaudit:(start|end)\s*-->|<!--\s*symaudit:(data)\b", re.IGNORECASE)
_NEWLINE = re.compile(rb"\r\n|\r|\n")
_FRONT_MATTER = re.compile(
    rb"\s*---[ \t]*[\r\n].*?(?<=[\r\n])---[ \t]*(?:\r\n|\r|\n|\Z)", re.DOTALL
)
_PROBE = "<!-- probe -->"
_MEND = "mend the markers, or delete them with all between them, and publish again"


@dataclass(frozen=True)
class CardParts:
    """A card, cut around its section. With no section yet, the cut is where one belongs."""

    before: bytes
    section: bytes
    after: bytes

    def with_section(self, body: str) -> bytes:
        """The card with `body` between the markers, in the line ends that the card uses."""
        newline = self._newline()
        section = f"{START}\n{body}\n{END}".encode().replace(b"\n", newline)
        if self.section:
            return self.before + section + self.after
        if self.after or not self.before.removeprefix(BOM_UTF8):
            return self.before + section + newline + self.after
        if self.before.endswith(newline):
            return self.before + newline + section + newline
        return self.before + newline * 2 + section

    def without_section(self) -> bytes:
        """The card as it was before `with_section` first added to it."""
        if not self.section:
            return self.before + self.after
        newline = self._newline()
        if not self.after:
            return self.before.removesuffix(newline * 2)
        if self.after == newline and self.before.endswith(newline * 2):
            return self.before.removesuffix(newline)
        return self.before + self.after.removeprefix(newline)

    def _newline(self) -> bytes:
        nearest = (
            _NEWLINE.findall(self.section)[:1]
            or _NEWLINE.findall(self.before)[-1:]
            or _NEWLINE.findall(self.after)[:1]
        )
        return nearest[0] if nearest else b"\n"


def cut(card: bytes) -> CardParts:
    """Find the section. Markers in code or in the YAML header are the owner's text."""
    if b"\0" in card:
        raise InputError("README.md is UTF-16 or binary; save it as UTF-8 and publish again.")
    head = len(BOM_UTF8) if card.startswith(BOM_UTF8) else 0
    if front_matter := _FRONT_MATTER.match(card, head):
        head = front_matter.end()
    lines = card[head:].splitlines(keepends=True)
    offsets = list(accumulate(map(len, lines), initial=head))
    first_line = len(card[:head].removeprefix(BOM_UTF8).splitlines()) + 1
    # Latin-1 keeps one character per byte, whatever the card's real encoding.
    texts = [line.decode("latin-1") for line in lines]
    blocks = MarkdownIt().disable("inline").parse(f"{''.join(texts)}\n\n{_PROBE}")
    # A code block or comment that is never closed swallows all that follows it.
    unclosed = None if blocks[-1].content == _PROBE else _lines(blocks[-1]).start
    markers = _markers(blocks, texts, first_line, unclosed)
    if not markers:
        position = len(card) if unclosed is None else offsets[_line_above(blocks, unclosed)]
        return CardParts(card[:position], b"", card[position:])
    first, last = (line - first_line for line in _pair(markers))
    start = offsets[first] + lines[first].index(b"<")
    end = offsets[last] + lines[last].rindex(b">") + 1
    return CardParts(card[:start], card[start:end], card[end:])


def _lines(block: Token) -> range:
    return range(*block.map) if block.map else range(0)


def _markers(
    blocks: list[Token], texts: list[str], first_line: int, unclosed: int | None
) -> list[tuple[str, int]]:
    """The kind and line number of each marker that is not quoted as code."""
    code = {n for block in blocks if block.type in ("fence", "code_block") for n in _lines(block)}
    found = []
    for index, text in enumerate(texts):
        if not (marker := _MARKER.search(text)):
            continue
        kind, line = (marker[1] or marker[2]).lower(), index + first_line
        if unclosed is not None and index >= unclosed:
            raise InputError(
                f"README.md never closes the code block or comment of line {unclosed + first_line}"
                f", which hides the symaudit marker on line {line}; close it and publish again."
            )
        if index in code or _only_quoted(text):
            continue
        if kind != "data" and text.strip(" \t\r\n") != marker[0]:
            raise InputError(
                f"README.md has the symaudit:{kind} marker within other text on line {line}; "
                "give it a line of its own and publish again."
            )
        found.append((kind, line))
    return found


def _only_quoted(text: str) -> bool:
    """Whether the line mentions markers in code spans and has none elsewhere."""
    spans = MarkdownIt().parseInline(text)[0].children or []
    quoted = sum(len(_MARKER.findall(span.content)) for span in spans if span.type == "code_inline")
    return quoted == len(_MARKER.findall(text))


def _pair(markers: list[tuple[str, int]]) -> tuple[int, int]:
    """The lines of the one start and the one end."""
    starts, ends, data = (
        [line for kind, line in markers if kind == wanted] for wanted in ("start", "end", "data")
    )
    if len(starts) > 1 or len(ends) > 1:
        kind, lines = ("start", starts) if len(starts) > 1 else ("end", ends)
        cause = f"more than one symaudit:{kind} marker, on lines {lines[0]} and {lines[1]}"
    elif starts and not ends:
        cause = f"a symaudit:start marker on line {starts[0]} but no {END}"
    elif ends and not starts:
        cause = f"a symaudit:end marker on line {ends[0]} but no {START}"
    elif starts and ends[0] < starts[0]:
        cause = f"its symaudit:end marker (line {ends[0]}) before the start (line {starts[0]})"
    elif stray := [line for line in data if not (starts and starts[0] < line < ends[0])]:
        cause = f"symaudit results on line {stray[0]} with no start and end markers around them"
    else:
        return starts[0], ends[0]
    raise InputError(f"README.md has {cause}; {_MEND}.")


def _line_above(blocks: list[Token], unclosed: int) -> int:
    """Where to go in front of an unclosed block: above its heading, unless that is the title."""
    headings = [_lines(b).start for b in blocks if b.type == "heading_open" and b.level == 0]
    return headings[-1] if len(headings) > 1 else unclosed
