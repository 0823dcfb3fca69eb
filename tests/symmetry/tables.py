"""Every group and every pair of data and group that the kinds declare, the toy one included."""

from symaudit.symmetry.kinds import KINDS

from ..toy.signals import SIGNALS

ALL_KINDS = [*KINDS, SIGNALS]
BY_NAME = {group.name: group for kind in ALL_KINDS for group in kind.rows.groups}
PAIRS = {(data, group): kind for kind in ALL_KINDS for data in kind.nouns for group in kind.groups}
GROUPS_OF_KIND = {data: [group for of, group in PAIRS if of == data] for data, _ in PAIRS}
