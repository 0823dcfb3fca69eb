"""A column that may hold a role, going by its name alone. Its values settle that later."""

from collections.abc import Callable
from dataclasses import dataclass

from ..options import DataOptions
from ..records.fields import Field, Fields


@dataclass(frozen=True)
class Candidate:
    """Of the candidates that fit, the lowest rank wins; two that share it are ambiguous."""

    role: str
    field: Field
    rank: int


# Geometry: a known name; a known name with a qualifier, like pos_relaxed; a name that says nothing.
NAMED, QUALIFIED, GENERIC, UNKNOWN = range(4)
CHOSEN = -1


def ranked(
    role: str, fields: list[Field], rank_of: Callable[[Field], int | None]
) -> list[Candidate]:
    return [Candidate(role, f, rank) for f in fields if (rank := rank_of(f)) is not None]


def chosen_columns(fields: Fields, options: DataOptions) -> dict[str, Candidate]:
    """Those that the user named, by role."""
    return {
        role: Candidate(role, fields.named(name, f"--column {role}"), CHOSEN)
        for role, name in options.roles().items()
    }
