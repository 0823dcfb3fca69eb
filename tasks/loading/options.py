"""Which rows and columns to read. Imports nothing heavy, so the command line can list it."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from ...symmetry.errors import InputError, unknown_name
from ...symmetry.kinds import KINDS
from ...symmetry.options import Options, check_choices, setting
from ...symmetry.results import LABEL_KINDS

ROLES = tuple(role for kind in KINDS for role in kind.roles)
# A sample is read from one of these. The other roles go with one.
MAIN_ROLES = tuple(kind.roles[0] for kind in KINDS if kind.roles)
# As a config or a split: every one.
ALL = "all"
# Less leaves no room for a patch within a row.
LEAST_SIDE = 4


def names_in(given: str | tuple[str, ...] | None) -> tuple[str, ...]:
    return tuple(filter(None, [given] if isinstance(given, str) else given or ()))


def parse_size(text: str) -> int:
    """Bytes from a size such as 500MB, 1.5 GiB or 2g."""
    from pydantic import ByteSize, TypeAdapter, ValidationError

    # pydantic alone would read 1,5GB as 1 byte.
    if match := re.fullmatch(r"\s*([\d.]+\s*(?:[kmgt]i?)?)b?\s*", text, re.IGNORECASE):
        with suppress(ValidationError):
            return int(TypeAdapter(ByteSize).validate_python(match[1].strip() + "b"))
    raise InputError(f"{text!r} is not a size; write it like 500MB or 1.5GB.")


# A `Target` pins these, and a report states them with its dataset.
_pinned = partial(setting, None, keyed=False, reported=False)


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """What to read, spelled as on the command line."""

    config: str | tuple[str, ...] | None = _pinned(
        f"or {ALL}; default: the default config, else each that has geometry", "C", several=True
    )
    split: str | tuple[str, ...] | None = _pinned(
        f"or {ALL}; default: the training split", "S", several=True
    )
    revision: str | None = _pinned("branch, tag or commit", "R", not_for=("watch",))
    rows: int = setting(10_000, "size of the sample", "N", repeated=True)
    seed: int = setting(Options.seed, "draws the rows, poses and weights", "N", repeated=True)
    max_download: int = setting(
        2_000_000_000,
        "download budget in bytes; the flag also takes 500MB",
        "SIZE",
        parse=parse_size,
    )
    labels: tuple[str, ...] = setting(
        (), f"default: the evident label. KIND: {' '.join(LABEL_KINDS)}", "COL[:KIND]", flag="label"
    )
    unit: str | None = setting(None, "rows that share a value are never split apart", "COL")
    columns: tuple[str, ...] = setting((), f"ROLE: {' '.join(ROLES)}", "ROLE=NAME", flag="column")
    atoms: str | None = setting(
        None,
        "only these atoms of each row",
        "COL=VALUE",
        heading="atoms with {value}",
        note="Only the atoms with {value} were audited.",
    )
    by: str | None = setting(
        None, "m for each value of this column, such as a lab or subset", "COL", not_for=("trial",)
    )
    coordinates: str | None = setting(
        None,
        "what the positions in a cell are; default: as the file says, else by their size",
        "AS",
        choices=("cartesian", "fractional"),
    )

    side: int | None = setting(
        None,
        "the side that images and volumes are reduced to; default: chosen from the data",
        "N",
    )
    scorer: str = Options.scorer  # declared with the options of the tests; it bears on the side

    def __post_init__(self) -> None:
        # JSON gives lists back, and the options must stay hashable and equal.
        for name, given in vars(self).items():
            if isinstance(given, list):
                object.__setattr__(self, name, tuple(given))
        for flag, value, least in (
            ("--rows", self.rows, 1),
            ("--seed", self.seed, 0),
            ("--max-download", self.max_download, 1),
            ("--side", self.side, LEAST_SIDE),
        ):
            if value is not None and value < least:
                raise InputError(f"{flag} is {value}; give at least {least}.")
        check_choices(self)
        self.roles()
        self.atom_filter()

    def roles(self) -> dict[str, str]:
        """The column that the user named for each role."""
        named: dict[str, str] = {}
        for text in self.columns:
            role, name = _pair(text, "--column", "ROLE=NAME, such as positions=pos")
            if role.lower() not in ROLES:
                raise unknown_name("column role", role, ROLES)
            if named.setdefault(role.lower(), name) != name:
                raise InputError(f"--column names two columns for {role}; give one.")
        if len(named.keys() & MAIN_ROLES) > 1:
            raise InputError(f"An audit reads one of {', '.join(MAIN_ROLES)}; give one --column.")
        return named

    def atom_filter(self) -> tuple[str, list[str]] | None:
        """The per-atom column and the values to keep."""
        if self.atoms is None:
            return None
        column, values = _pair(self.atoms, "--atoms", "COL=VALUE, such as tags=2")
        return column, [value.strip() for value in values.split(",")]


def _pair(text: str, flag: str, form: str) -> tuple[str, str]:
    left, _, right = (part.strip() for part in text.partition("="))
    if not left or not right:
        raise InputError(f"{flag} {text!r} is not of the form {form}.")
    return left, right
