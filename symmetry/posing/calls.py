"""The call of `RandomPose` as text, for a report to print."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..errors import InputError
from ..groups.exact import OBLIQUE, ExactGroup
from ..results import Diagnosis
from .field_kinds import GRIDS, FieldKind

Axes = Mapping[str, list[float]]


def call_text(groups: Sequence[str], axes: Axes, fields: Mapping[str, str], origin: str) -> str:
    """Python that defines `pose`. `origin` is that of the audit."""
    arguments = [repr(groups[0] if len(groups) == 1 else list(groups))]
    if oblique := {name: axes[name] for name in groups if name in axes}:
        arguments.append(f"axis={oblique if len(oblique) > 1 else next(iter(oblique.values()))}")
    if fields:
        arguments.append(f"fields={dict(fields)}")
    turns_points = FieldKind.POSITIONS in fields.values() and group_of(groups, axes).dimension
    if turns_points and origin != "stored":
        arguments.append(f"origin={origin!r}")
    # These occur only within names, where they could end a block of code or open a comment.
    call = re.sub("[<>`]", lambda found: f"\\x{ord(found[0]):02x}", ", ".join(arguments))
    return f"from symaudit.symmetry import RandomPose\npose = RandomPose({call})"


def is_text(fields: Mapping[str, str]) -> bool:
    """Whether the structures themselves are what cannot be turned."""
    data = {FieldKind.POSITIONS, FieldKind.FRACTIONAL, *GRIDS}
    return FieldKind.UNTURNABLE in fields.values() and data.isdisjoint(fields.values())


def oblique_axes(diagnosis: Diagnosis) -> dict[str, list[float]]:
    found = (test for test in diagnosis.tests if test.group.endswith(f"-{OBLIQUE}"))
    return {test.group: list(test.axis) for test in found if test.axis}


def group_of(names: Sequence[str], axes: Axes) -> ExactGroup:
    return ExactGroup(names, {name: axes[name] for name in names if name in axes} or None)


def known_groups(names: Sequence[str], axes: Axes) -> dict[str, ExactGroup]:
    """A report may name a user's own group, or one of a later release."""
    known = {}
    for name in names:
        with suppress(InputError):
            known[name] = group_of([name], axes)
    return known


def preserved_groups(diagnosis: Diagnosis, audited: str, refuted: Sequence[str] = ()) -> list[str]:
    """The fewest that imply all that are preserved. None, if together they imply a broken one."""
    axes = oblique_axes(diagnosis)
    known = known_groups([audited, *diagnosis.preserved, *diagnosis.broken, *refuted], axes)
    if audited not in known or (dimension := known[audited].dimension) is None:
        return []
    known = {name: group for name, group in known.items() if group.dimension == dimension}
    preserved = [name for name in diagnosis.preserved if name in known]
    ranks = {
        it: (known[it].size, sum(known[it].covers(known[o]) for o in preserved)) for it in preserved
    }
    kept: list[str] = []
    for name in sorted(preserved, key=ranks.__getitem__, reverse=True):
        if not kept or not group_of(kept, axes).covers(known[name]):
            kept.append(name)
    broken = [known[name] for name in (*diagnosis.broken, *refuted) if name in known]
    return [] if kept and any(map(group_of(kept, axes).covers, broken)) else kept
