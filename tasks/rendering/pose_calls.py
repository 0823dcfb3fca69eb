"""The calls of `RandomPose` that a report prints, for its dataset's own columns."""

from collections.abc import Iterator
from typing import NamedTuple

from ...symmetry.audits.advice import Link, gravest_link, needs_every_pose
from ...symmetry.errors import cut_short
from ...symmetry.groups.phrases import listed
from ...symmetry.posing import calls
from ...symmetry.posing.field_kinds import USABLE, FieldKind
from ...symmetry.results import BIAS_GRADES, Recommendation
from ..audits import vocabulary
from ..report import Report

_MOST_NAMED = 5
_AUGMENT = Recommendation.AUGMENT
_KEEPING = "For a model that meets poses like the stored ones, this is meant to keep their mix."
_HOW = "Give it to a dataset's with_transform or map, or call it on a row or a batch."
_CHECK = "Check first that your labels stay true under it."
_COMPARE = "Compare training with and without it."
_ONLY_TEXT = (
    "RandomPose cannot move a structure that is stored as text. Parse each into positions and "
    "species first, or into ASE's Atoms."
)


class PoseCall(NamedTuple):
    """`text` says what the `code` is for. Without code, it says why there is none."""

    text: str
    code: str = ""


def pose_calls(report: Report) -> list[PoseCall]:
    """One that keeps the mix of poses, if the diagnosis allows it, and one for the whole group.

    They follow from the results alone. The code that an earlier release stored is never shown.
    """
    link, fields = gravest_link(report.task), _fields(report)
    if link is Link.FALSIFIED or not calls.known_groups([report.group], {}):
        return []
    if calls.is_text(fields):
        return [PoseCall(_ONLY_TEXT)]
    advice, origin = report.readvised().advice, report.settings.origin
    needs_all = needs_every_pose(report.shift, advice.any_pose)
    caution = _CHECK if needs_all or link is Link.UNKNOWN else _COMPARE
    caution = "" if advice.same_poses == _AUGMENT else caution
    found = [] if needs_all else list(_keeping(report, fields, caution))
    purpose = f"For copies {vocabulary.phrases(report).done}"
    purpose += ", which may change the mix of poses." if found else "."
    obstacles = _obstacles(fields) if calls.group_of([report.group], {}).dimension else []
    told = _sentences(purpose, caution, _HOW, *obstacles)
    return [*found, PoseCall(told, calls.call_text([report.group], {}, fields, origin))]


def _keeping(report: Report, fields: dict[str, str], caution: str) -> Iterator[PoseCall]:
    """Unless the audited group is preserved itself, and so needs no second call."""
    if (diagnosis := report.diagnosis) is None:
        return
    is_biased = report.global_ is not None and report.global_.verdict in BIAS_GRADES
    kept = calls.preserved_groups(diagnosis, report.group, [report.group] * is_biased)
    axes, audited = calls.oblique_axes(diagnosis), calls.group_of([report.group], {})
    if kept and not (group := calls.group_of(kept, axes)).covers(audited):
        # As many left shoes as right ones are symmetric under a flip, which swaps their labels.
        untested = "" if audited.covers(group) else _CHECK
        code = calls.call_text(kept, axes, fields, report.settings.origin)
        yield PoseCall(_sentences(_KEEPING, caution or untested), code)


def _fields(report: Report) -> dict[str, str]:
    """An earlier release stored only the columns of the roles, and `RandomPose` finds the rest."""
    roles = report.dataset.columns.items()
    known = {name: role for role, name in roles if role in USABLE}
    if roles and not known and not report.dataset.turning:
        return {name: FieldKind.UNTURNABLE.value for _, name in roles}
    return report.dataset.turning or known


def _obstacles(fields: dict[str, str]) -> list[str]:
    def named(kind: FieldKind) -> str:
        return listed([repr(cut_short(it)) for it in fields if fields[it] == kind], _MOST_NAMED)

    said = []
    if unknown := named(FieldKind.UNKNOWN):
        said.append(
            f"It stops until you say how {unknown} would turn: in place of 'unknown', write "
            "vector, pseudovector, tensor, atom-vector or scalar."
        )
    if unturnable := named(FieldKind.UNTURNABLE):
        said.append(f"It stops at {unturnable}, which it cannot turn: remove that first.")
    return said


def _sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
