"""CIF, through gemmi. The sites are read as listed: no symmetry is applied, and none is wrapped."""

import re
from functools import lru_cache
from math import isnan
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....symmetry.kinds.clouds.elements import SYMBOLS
from ..errors import BadRowError
from ..records.structure import MIXED_SITES, Structure, cell_from_parameters
from ..records.values import as_species

_SITE_TAGS = ["fract_x", "fract_y", "fract_z", "?type_symbol", "?label", "?occupancy"]
_LEADING_DOLLAR = re.compile(r"\$(?<!\S\$)")
_SHARE = re.compile(r"(\d*\.\d+)\s*([A-Z][a-z]?)")


def cif_blocks(text: str) -> Any:
    import gemmi

    named = text if re.search(r"(?im)^\s*data_", text) else f"data_row\n{text}"
    # A tag that is given twice, or without a value, spoils no site. Nor does unquoted LaTeX.
    return gemmi.cif.read_string(_LEADING_DOLLAR.sub("?$", named), check_level=0)


def parse_cif(text: str) -> Structure:
    from gemmi.cif import as_number, as_string

    # The current dictionary spells these tags with a dot.
    for block in cif_blocks(text.replace("_cell.", "_cell_").replace("_atom_site.", "_atom_site_")):
        if len(sites := block.find("_atom_site_", _SITE_TAGS)):
            break
    else:
        raise BadRowError("has a CIF without fractional atom sites")

    def number(value: str | None, default: float) -> float:
        """A dot stands for the default."""
        return default if value in (None, ".") else as_number(str(value).strip("'\""))

    def column(index: int, default: float) -> list[float]:
        stored = list(sites.column(index))
        plain = list(map(as_number, stored))
        return plain if not isnan(sum(plain)) else [number(each, default) for each in stored]

    lengths = [number(block.find_value(f"_cell_length_{axis}"), np.nan) for axis in "abc"]
    angles = [number(block.find_value(f"_cell_angle_{a}"), 90) for a in ("alpha", "beta", "gamma")]
    formula = re.findall("[A-Z][A-Za-z]?", block.find_value("_chemical_formula_sum") or "")
    names = [as_string(name) for name in sites.column(3 if sites.has_column(3) else 4)]
    if not all(names):
        names = [
            name or as_string(label) for name, label in zip(names, sites.column(4), strict=True)
        ]
    places = list(zip(column(0, 0), column(1, 0), column(2, 0), strict=True))
    shares = column(5, 1) if sites.has_column(5) else [1] * len(names)
    # The elements of a mixed site have a line each, or one line between them.
    main: dict[Any, int] = {}
    for line, share in enumerate(shares):
        key = places[line] if share < 1 else line
        main[key] = line if share > shares[main.setdefault(key, line)] else main[key]
    elements = {name: _element(name, tuple(formula)) for name in set(names)}
    mixed = len(main) < len(names) or any(len(_SHARE.findall(name)) > 1 for name in elements)
    fractions = np.array([places[line] for line in main.values()])
    return crystal(lengths + angles, fractions, [elements[names[n]] for n in main.values()], mixed)


def crystal(
    parameters: list[float], fractions: NDArray[Any], symbols: list[str], mixed: bool = False
) -> Structure:
    cell, species = cell_from_parameters(parameters), as_species(symbols, "the text")
    notes = (MIXED_SITES,) * mixed
    return Structure(fractions @ cell, species, cell, np.ones(3, bool), False, notes=notes)


@lru_cache(maxsize=4096)
def _element(name: str, formula: tuple[str, ...]) -> str:
    """From 'Fe2+', 'FE1a', 'Ow', 'Wat1' or '0.65Os + 0.35Fe'. The formula tells 'CA' from 'C'."""
    if name[:1] in "0." and (shares := _SHARE.findall(name)):
        return max(shares, key=lambda share: float(share[0]))[1]
    if name.lower().startswith(("wat", "h2o", "hoh")):
        return "O"
    two, one = name[:2].capitalize(), name[:1].upper()
    in_formula = one not in formula or two in map(str.capitalize, formula)
    return two if two in SYMBOLS and in_formula else one
