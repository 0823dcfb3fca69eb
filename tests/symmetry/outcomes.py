"""Quick audits of benchmark rows, and what is known of them before any training."""

from symaudit.symmetry import global_test
from symaudit.symmetry.kinds.preparing import check_options, prepare
from symaudit.symmetry.options import Options


def audit(rows, **options):
    given = {"species": rows.species, "cell": rows.cell, "effort": "quick", "device": "cpu"}
    return global_test(rows.data, **given, **options)


def codes(result):
    return [warning.code for warning in result.warnings]


def prepared(sample, group=None):
    return prepare(sample, check_options(sample, Options(group=group, device="cpu")))


def units_of(sample, group=None):
    """The count of independent units, and the codes of the warnings about them."""
    units = prepared(sample, group).units
    return units.independent, [caveat.code for caveat in units.caveats]
