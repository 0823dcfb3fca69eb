"""Every group and every pair of data and group that the table of kinds declares."""

from symaudit.symmetry.kinds import KINDS

BY_NAME = {group.name: group for kind in KINDS for group in kind.rows.groups}
PAIRS = [(data, group) for kind in KINDS for data in kind.nouns for group in kind.groups]


GROUPS_OF_KIND = {data: [group for of, group in PAIRS if of == data] for data, _ in PAIRS}
