"""Families of proteins. Homologues, and two forms of one protein, often share their pose."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Shorter chains are peptides, tags and linkers, which unrelated proteins share.
_SHORTEST_CHAIN = 20
_CHAIN = re.compile(r"[A-Z]+")
_WORD = 4
# Of a chain's likeliest relatives, this many may fail to align before we stop looking.
_MISSES = 2
# Shuffled chains stay under this score, and most pairs of 45% identity pass it (docs/data.md).
_LEAST_SCORE, _SCORE_PER_RESIDUE = 30, 0.25


def families(sequences: Sequence[Any], also: NDArray[np.int64] | None = None) -> list[int]:
    """A number for each row. Rows are joined by a homologous chain, or by a code in `also`."""
    from scipy.cluster.hierarchy import DisjointSet

    rows = [_chains(value) for value in sequences]
    chains = sorted({chain for row in rows for chain in row})
    joined = DisjointSet(chains)
    if chains:
        _join_homologues(chains, joined)
    for number, row in enumerate(rows):
        for member in (number, *row, ("also", number if also is None else also[number])):
            joined.add(member)
            joined.merge(number, member)
    first: dict[Any, int] = {}
    return [first.setdefault(joined[number], number) for number in range(len(rows))]


def _chains(value: Any) -> list[str]:
    """gemmi spells what is no amino acid as X. A run of one residue says nothing of descent."""
    found = _CHAIN.findall(value.replace("X", "")) if isinstance(value, str) else []
    return [chain for chain in found if len(chain) >= _SHORTEST_CHAIN and len({*chain}) > 3]


def _join_homologues(chains: list[str], joined: Any) -> None:
    import gemmi
    from scipy.sparse import csr_array

    words: dict[str, int] = {}
    held = [{words.setdefault(c[i : i + _WORD], len(words)) for i in range(len(c))} for c in chains]
    sizes = np.array([len(each) for each in held])
    columns = np.fromiter((word for each in held for word in each), np.int64)
    table = csr_array((np.ones(len(columns)), columns, [0, *sizes.cumsum()]))
    by_word = table.T.tocsr()
    scoring = gemmi.AlignmentScoring()
    # A gap costs the same at any length, so that a domain aligns with its whole protein.
    scoring.match, scoring.mismatch, scoring.gapo, scoring.gape = 3, -1, -12, 0
    for number, chain in enumerate(chains):
        shared = (table[[number]] @ by_word).toarray()[0]
        # Counted in standard deviations of what chance gives a pair of this size.
        chance = sizes[number] * sizes / 15**_WORD
        misses = 0
        for other in np.argsort((chance - shared) / np.sqrt(chance + 1), kind="stable"):
            if misses == _MISSES or shared[other] < 2:
                break
            if not joined.connected(chain, chains[other]):
                score = gemmi.align_string_sequences([*chain], [*chains[other]], [], scoring).score
                shorter = min(len(chain), len(chains[other]))
                if score > _LEAST_SCORE + _SCORE_PER_RESIDUE * shorter:
                    joined.merge(chain, chains[other])
                else:
                    misses += 1
