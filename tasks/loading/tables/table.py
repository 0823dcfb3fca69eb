"""What every format is read as: named columns, and a seeded draw of rows."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ....symmetry.errors import InputError
from ....symmetry.results import Caveat
from ..errors import NoRowsError
from ..records import Column, Row

# With fewer blocks than this, a sample of sorted data would miss too much of it.
ENOUGH_BLOCKS = 20


@dataclass(frozen=True)
class Request:
    """verbatim: for a copy, which wants each value as it was stored."""

    rows: int
    seed: int
    budget: int
    without: Collection[int] = ()
    verbatim: bool = False

    def generator(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def choose(
        self, starts: ArrayLike, sizes: ArrayLike, count: int, rng: np.random.Generator
    ) -> NDArray[np.int64]:
        """Up to `count` row numbers from these runs, uniformly, in order. No run is spelled out."""
        starts, sizes = np.atleast_1d(starts), np.atleast_1d(sizes)
        before = sizes.cumsum() - sizes
        excluded = np.unique(np.fromiter(self.without, np.int64))
        runs = np.searchsorted(starts, excluded, "right") - 1
        inside = (runs >= 0) & (excluded < (starts + sizes)[runs])
        taken = (excluded - starts[runs] + before[runs])[inside]
        free = int(sizes.sum()) - len(taken)
        ranks = np.sort(rng.choice(free, min(count, free), replace=False))
        places = ranks + np.searchsorted(taken - np.arange(len(taken)), ranks, "right")
        runs = np.searchsorted(before, places, "right") - 1
        return places - before[runs] + starts[runs]


@dataclass(frozen=True)
class Draw:
    """`count` rows, read as they are consumed. clustered: only some blocks of rows were read."""

    rows: Iterator[Row]
    count: int
    total: int | None
    clustered: bool
    caveats: list[Caveat] = field(default_factory=list)
    parts: tuple[int, ...] = ()  # the count of each draw, once some are laid end to end


class Table(Protocol):
    """columns: grows as rows are read, if the format has no schema."""

    columns: dict[str, Column]

    def draw(self, essential: Collection[str], extra: Collection[str]) -> Draw:
        """Rows with at least these columns. Which rows they are does not depend on `extra`."""


def spread(count: int, total: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """One index from each of `count` equal strata of range(total)."""
    edges = np.arange(min(count, total) + 1) * total // min(count, total)
    return rng.integers(edges[:-1], edges[1:])


def size_text(size: float) -> str:
    unit, name = next(
        pair for pair in ((1e9, "GB"), (1e6, "MB"), (1e3, "kB"), (1, "B")) if size >= pair[0]
    )
    return f"{np.ceil(size / unit * 10) / 10:g}{name}"


def over_budget(
    what: str, cost: float, budget: int, kind: type[InputError] = InputError
) -> InputError:
    return kind(
        f"Reading {what} takes {size_text(cost)}, past the download budget of "
        f"{size_text(budget)}; raise --max-download."
    )


def no_rows(path: str, request: Request) -> NoRowsError:
    if len(request.without):
        return NoRowsError("Every row within reach has been drawn already.")
    return NoRowsError(f"{path} holds no rows; check that it was written out in full.")


def head_caveat(parts: str, budget: int) -> Caveat:
    return Caveat(
        "head_sample",
        f"Only the head of {parts} was read, to stay within the download budget of "
        f"{size_text(budget)}. If the rows are sorted, the sample does not represent them all; "
        "raise --max-download for a fair one.",
    )


def budget_caveat(count: int, budget: int) -> Caveat:
    return Caveat(
        "download_budget",
        f"The download budget of {size_text(budget)} held the sample to {count:,} rows; "
        "raise --max-download for more.",
    )


def few_blocks_caveats(count: int, blocks: str, request: Request) -> list[Caveat]:
    message = (
        f"The download budget of {size_text(request.budget)} allowed only {count} of the {blocks} "
        "to be read. If the rows are sorted, the sample does not represent them all; raise "
        "--max-download for a fair one."
    )
    return [Caveat("few_blocks", message)] if count < min(ENOUGH_BLOCKS / 2, request.rows) else []
