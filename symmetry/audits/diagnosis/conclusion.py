"""From the tests of single subgroups to verdicts that do not contradict each other."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from ...groups.phrases import listed
from ...groups.subgroups import Subgroup
from ...results import Diagnosis, SubgroupResult, SubgroupVerdict
from ...stats.levels import ALPHA, corrected


@dataclass(frozen=True)
class SubgroupEvidence:
    """`p_value` is not yet corrected. `detectable` is None if the test's power was not shown."""

    subgroup: Subgroup
    m: float
    p_value: float
    detectable: float | None


def conclude(findings: Sequence[SubgroupEvidence], candidates: int) -> Diagnosis:
    """`candidates` counts the subgroups that might have been tested; they share the level."""
    # What breaks a subgroup breaks every group around it.
    p_values = {
        outer.subgroup: min(f.p_value for f in findings if f.subgroup.within(outer.subgroup))
        for outer in findings
    }
    broken = [group for group, p in p_values.items() if corrected(p, 1 / candidates) <= ALPHA]
    doubted = [group for group, p in p_values.items() if p <= ALPHA]
    passed = [f.subgroup for f in findings if f.detectable and f.subgroup not in doubted]
    # Two symmetries that together imply a broken one cannot both hold.
    clashing = {
        group
        for pair in combinations(passed, 2)
        if any(other.within(*pair) for other in broken)
        for group in pair
    }
    preserved = [group for group in passed if group not in clashing]

    def result(finding: SubgroupEvidence) -> SubgroupResult:
        group = finding.subgroup
        verdict = SubgroupVerdict.BROKEN if group in broken else SubgroupVerdict.INCONCLUSIVE
        return SubgroupResult(
            group=group.name,
            axis=None if group.axis is None else [round(x, 5) + 0.0 for x in group.axis.tolist()],
            m=finding.m,
            p_value=corrected(p_values[group], 1 / candidates),
            verdict=SubgroupVerdict.PRESERVED if group in preserved else verdict,
            detectable=finding.detectable if group in preserved else None,
        )

    kept, broken_names = _generators(preserved), [group.name for group in broken]
    undecided = [group for group in p_values if group not in (*broken, *preserved)]
    return Diagnosis(
        preserved=[group.name for group in preserved],
        broken=broken_names,
        tests=[result(finding) for finding in findings],
        text=_sentence(kept, broken_names, undecided),
        augmentation=listed([group.words.augmentation for group in kept]) if kept else None,
        code=None,
    )


def _generators(preserved: Sequence[Subgroup]) -> list[Subgroup]:
    """The largest first, and then only those that add something."""
    kept: list[Subgroup] = []
    ranks = {g: (g.group.size, sum(other.within(g) for other in preserved)) for g in preserved}
    for group in sorted(preserved, key=ranks.__getitem__, reverse=True):
        implying = [*combinations(kept, 1), *combinations(kept, 2)]
        if not any(group.within(*others) for others in implying):
            kept.append(group)
    return kept


def _sentence(
    kept: Sequence[Subgroup], broken: Sequence[str], undecided: Sequence[Subgroup]
) -> str:
    """`kept` are preserved subgroups that imply all the other preserved ones."""
    if states := [subgroup.state(broken) for subgroup in kept]:
        text = f"As far as the tests can tell, the poses are {listed(states)}."
        if inner := [group.name for group in undecided if any(map(group.within, kept))]:
            text += (
                f" That includes {listed(inner)}: tested alone, no break showed there either, but "
                "the test had too little power to rule one out."
            )
        return text
    if not undecided:
        return "Every symmetry that was tested is broken."
    if not broken:
        return "The tests could not tell from these rows which symmetries hold."
    return f"No symmetry was shown to hold: {len(broken)} broken, {len(undecided)} undecided."
