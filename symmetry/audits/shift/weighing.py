"""Whether a loss is a shift of pose.

Rows of other molecules or classes also look less familiar to a scorer. So the more the contents
differ, the more of its lead the stored pose may lose. Past that, a second jury must agree, which
learned from the other set.
"""

from dataclasses import dataclass
from functools import cached_property

from ...stats.levels import ALPHA, MIN_UNITS, corrected
from .evidence import RANDOM, Evidence

# A loss that is not worth a change in training: a tenth of the rows in other poses.
NEGLIGIBLE = 0.1
# New rows can lose all of their lead, and the classifier of contents sees only some of them.
_PER_CONTENTS = 2.0
# Most of the rows. Other classes lost up to 0.4 against random poses, in both juries.
_BEYOND_CONTENTS = 0.6
# Halfway from random poses, which lose half of their lead to any turn, to rows that are all turned.
_ONE_TURN = 0.75
# A loss from which `same` is not said, whatever its cause; and a smaller one that both juries see.
_DOUBTFUL, _DOUBTFUL_TO_BOTH = 0.5, 0.2
# Other rows that score below three in four training rows, or two in three for a doubt. A scorer's
# logit also hangs on contents that no classifier here sees, so these are far from 0.
_BELOW_PEERS, _DOUBTFUL_AMONG_PEERS = 0.5, 0.3
# Doubt needs less evidence than a claim.
_DOUBT_LEVEL = 0.05


@dataclass(frozen=True)
class Weighing:
    """`evidence` is from the jury of the training rows, and `mirrored` from that of the others.

    `poses`: the independent ones in the set that has fewer.
    """

    evidence: Evidence
    mirrored: Evidence
    contents: float
    poses: int

    @property
    def allowed(self) -> float:
        return NEGLIGIBLE + _PER_CONTENTS * self.contents

    @property
    def allowed_to_random_poses(self) -> float:
        return min(self.allowed, _BEYOND_CONTENTS)

    def _p_value_of_spread(self, evidence: Evidence, second: Evidence) -> float:
        """That the other set's poses spread beyond those that the first jury learned."""
        if RANDOM not in evidence.rivals:
            return 1.0
        is_confirmed = _disorder(evidence, second) > _BEYOND_CONTENTS
        allowed = self.allowed_to_random_poses if is_confirmed else self.allowed
        return evidence.p_value(RANDOM, allowed)

    @cached_property
    def is_narrower(self) -> bool:
        """Whether the training poses spread beyond the others, or keep a turn that those break."""
        evidence, mirrored = self.evidence, self.mirrored
        kept = (turn for turn in mirrored.rivals if turn not in (RANDOM, *evidence.rivals))
        p_values = (mirrored.p_value(turn, self.allowed) for turn in kept)
        return min([self._p_value_of_spread(mirrored, evidence), *p_values]) <= ALPHA

    @cached_property
    def _beaten_turns(self) -> list[int]:
        """A part of the training poses may well be nearer to some turn than all of them are."""
        return [] if self.is_narrower else [it for it in self.evidence.rivals if it != RANDOM]

    def _p_value_of_swap(self, turn: int) -> float:
        """That each jury prefers the other set turned: one by this turn, and one by its inverse."""
        back = self.evidence.inverses[turn]
        return max(self.evidence.p_value_of_defeat(turn), self.mirrored.p_value_of_defeat(back))

    def _p_value_of_turn(self, turn: int) -> float:
        evidence, p_values = self.evidence, [1.0]
        if turn in self._beaten_turns:
            p_values.append(evidence.p_value(turn, self.allowed))
        loss = min(evidence.losses[turn], self.mirrored.losses[evidence.inverses[turn]])
        # Between two different objects, some turn always seems to fit better.
        if loss >= _ONE_TURN and (self.poses >= MIN_UNITS or self.allowed < _ONE_TURN):
            p_values.append(self._p_value_of_swap(turn))
        return corrected(min(p_values), 1 / 2)

    @cached_property
    def p_values(self) -> list[float]:
        """By rival."""
        turns = map(self._p_value_of_turn, range(1, len(self.evidence.inverses)))
        return [self._p_value_of_spread(self.evidence, self.mirrored), *turns]

    def p_value_among_peers(self, least: float = _BELOW_PEERS) -> float:
        if RANDOM not in self.evidence.rivals or self.is_narrower:
            return 1.0
        return self.evidence.among_peers.p_value_of_gap(least + _PER_CONTENTS * self.contents)

    @property
    def found(self) -> list[int]:
        return [rival for rival, p_value in enumerate(self.p_values) if p_value <= ALPHA]

    @property
    def shown(self) -> int:
        """The rival that describes the shift best."""
        evidence = self.evidence
        turns = [rival for rival in self.found if rival != RANDOM]
        best = min(turns, key=lambda turn: evidence.other[:, turn].mean(), default=RANDOM)
        is_one_turn = evidence.losses[best] >= _ONE_TURN and evidence.other[:, best].mean() < 0
        return best if is_one_turn or RANDOM not in self.found else RANDOM

    @property
    def is_doubtful(self) -> bool:
        """Whether a loss is too large for `same`, though other contents or chance may cause it."""
        evidence, most = self.evidence, min(self.allowed, _DOUBTFUL)
        limits = dict.fromkeys(self._beaten_turns, most)
        if RANDOM in evidence.rivals:
            is_shared = _disorder(evidence, self.mirrored) > _DOUBTFUL_TO_BOTH
            limits[RANDOM] = min(most, _DOUBTFUL_TO_BOTH) if is_shared else most
        lost = (rival for rival, limit in limits.items() if evidence.losses[rival] > limit)
        p_values = [evidence.p_value(rival, 0) for rival in lost]
        p_values += map(self._p_value_of_swap, range(1, len(evidence.inverses)))
        p_values.append(self.p_value_among_peers(_DOUBTFUL_AMONG_PEERS))
        return min(p_values) <= _DOUBT_LEVEL


def _disorder(evidence: Evidence, second: Evidence) -> float:
    """0 if the second set has as firm a convention as the first, and 1 if it has none."""
    return float(1 - second.own[:, RANDOM].mean() / evidence.own[:, RANDOM].mean())
