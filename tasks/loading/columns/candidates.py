"""A column that may hold a role, going by its name alone. Its values settle that later."""

from collections.abc import Callable
from dataclasses import dataclass

from ..options import MAIN_ROLES, ROLES, DataOptions
from ..records.fields import Field, Fields


@dataclass(frozen=True)
class Candidate:
    """Of the candidates that fit, the lowest rank wins; two that share it are ambiguous."""

    role: str
    field: Field
    rank: int


# Geometry: a known name; a known name with a qualifier, like pos_relaxed; a name that says nothing.
NAMED, QUALIFIED, GENERIC, UNKNOWN = range(4)
# By the user or the format. No guess from the values overrules it.
CHOSEN = -1


def ranked(
    role: str, fields: list[Field], rank_of: Callable[[Field], int | None]
) -> list[Candidate]:
    return [Candidate(role, f, rank) for f in fields if (rank := rank_of(f)) is not None]


def chosen_columns(fields: Fields, options: DataOptions) -> dict[str, Candidate]:
    """Those that the user named, and else those that the format declares, by role."""
    named = options.roles()
    found = {field.role: field for field in fields.all if field.role in ROLES}
    if (named.keys() & MAIN_ROLES) - found.keys():
        found = {}
    for role, name in named.items():
        found = {r: f for r, f in found.items() if r != role and not {r, role} <= {*MAIN_ROLES}}
        if role in MAIN_ROLES or not is_none(name, fields):
            found[role] = fields.named(name, f"--column {role}")
    return {str(role): Candidate(str(role), field, CHOSEN) for role, field in found.items()}


def is_none(name: str | None, fields: Fields) -> bool:
    """Whether an option turns the search for a column off."""
    return name == "none" and name not in fields.stored
