"""How figures and names are written, the same on the page, in the charts and on the card."""

import textwrap
from collections.abc import Iterable

LONGEST_NAME = 60


def percent(fraction: float) -> str:
    """One decimal. Only exactly 1 reads as 100%."""
    return f"{fraction if fraction >= 1 else min(fraction, 0.999):.1%}".replace(".0%", "%")


def p_value(value: float | None) -> str:
    if value is None:
        return "n/a"
    return "< 0.001" if value < 0.001 else f"{value:.2g}"


def p_column(value: float | None) -> str:
    """For the terminal, where the verdicts line up after it."""
    return " " * 11 if value is None else f"p = {value:<7.2g}"


def ratio(value: float) -> str:
    return f"{value:.2f}" if value < 100 else f"{value:,.0f}"


def quantity(value: float, digits: int = 3) -> str:
    """A figure in the label's own unit, whatever its size."""
    if 10 ** (digits - 1) <= abs(value) < 1e7:
        return f"{value:,.0f}"
    return f"{value:#.{digits}g}"


def metric(name: str | None) -> str:
    return {"mae": "mean absolute error"}.get(name or "", name or "").replace("_", " ")


def one_line(text: str) -> str:
    """Foreign text without line breaks, control characters or changes of writing direction."""
    return "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text.split()))


def short_name(name: str, limit: int = LONGEST_NAME) -> str:
    name = one_line(name) or "(blank)"
    return name if len(name) <= limit else f"{name[: limit - 3]}..."


def wrapped(text: str) -> str:
    """For the terminal, beside a heading."""
    return textwrap.fill(text, 89)


def beside_headings(lines: Iterable[tuple[str, str]]) -> list[str]:
    """For the terminal, with the texts in one column."""
    return [f"  {heading:<8} {text}".replace("\n", "\n" + " " * 11) for heading, text in lines]
