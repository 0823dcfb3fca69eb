"""What the cache, MLflow, the page, the card, `--fail-on` and `watch` need of a test."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from enum import StrEnum
from keyword import iskeyword
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar, cast

from ...symmetry.options import Options
from ..drawing import formats, svg
from ..drawing.svg import Box, Canvas, themed

if TYPE_CHECKING:
    from ..measuring.audit import Audit
    from ..report import Report

R = TypeVar("R")
Point = tuple[str, float | None, int]  # a metric's name, value and step


class Tone(StrEnum):
    """The colour of a verdict: a reason for care was found, none was, or the test cannot say."""

    FOUND = themed("found", "#c2410c")
    NOT_FOUND = themed("not-found", "#0f766e")
    UNSURE = themed("unsure", "#616e7c")
    PLAIN = svg.PLAIN


class Answer(NamedTuple):
    phrase: str
    tone: Tone = Tone.UNSURE


class Finding(NamedTuple):
    """One line of the results table. `label` is foreign text and follows `subject`."""

    subject: str
    answer: Answer
    score: str
    p_value: str = "n/a"
    label: str | None = None


class Panel(NamedTuple):
    """A part of the card's figure. `draw` returns its title."""

    caption: str
    width: int
    draw: Callable[[Canvas, Box], str]


def changed(stored: R, **values: Any) -> R:
    """A copy of a report, or of a result in one, with these values."""
    return cast(Any, stored).model_copy(update=values)


class SymmetryTest(ABC, Generic[R]):
    """`R` is the dataclass of one result. The defaults expect it to have a `verdict` and a
    `p_value`. A method that takes a report is called only if that holds results of this test.

    A template beside the module, such as local.html.jinja, becomes a section of the page.
    """

    name: str  # in --tests
    key: str  # in the report's JSON
    result: type[R]
    many = False  # whether the report holds a list of results
    selectable = True
    often_applies = True  # if not, an audit does not say why the test was left out
    has_figures = False  # whether the report's `portrait` was drawn from its results
    options: type[Options] = Options  # a subclass declares settings of the test's own
    answers: Mapping[str, Answer]  # by verdict
    grades: Mapping[str, int] = MappingProxyType({})  # the verdicts of --fail-on, ranked
    needs = ""  # what --fail-on asks for, if the test gave no result for the dataset {name}
    legend = ""  # how to read its score

    @abstractmethod
    def run(self, audit: Audit) -> list[R]:
        """All work goes through `audit.run`, which caches it."""

    def obstacle(self, audit: Audit) -> str | None:
        """Why the test does not apply to this sample, if it does not."""
        return None

    @property
    def attribute(self) -> str:
        return f"{self.key}_" if iskeyword(self.key) else self.key

    def results(self, report: Report) -> list[R]:
        held = getattr(report, self.attribute)
        return held if self.many else [] if held is None else [held]

    def holding(self, results: list[R]) -> dict[str, Any]:
        """The field of a report that has these results."""
        return {self.attribute: results if self.many else next(iter(results), None)}

    # How it is shown.

    def answer(self, verdict: str) -> Answer:
        """A verdict of a later release is quoted as it is."""
        unknown = Answer(f'Verdict "{formats.short_name(verdict)}"')
        return {"inconclusive": Answer("Inconclusive"), **self.answers}.get(verdict, unknown)

    @abstractmethod
    def findings(self, report: Report, *, brief: bool) -> list[Finding]:
        """The lines of the results table, which are `brief` on the card."""

    def lines(self, report: Report) -> list[tuple[str, str]]:
        """For the terminal: headings and their texts."""
        found = self.findings(report, brief=False)
        return [(self.name, f"{each.score}  {each.answer.phrase}") for each in found]

    def clause(self, report: Report) -> str:
        """Its part of the headline, when whole rows were not tested."""
        answers = dict.fromkeys(each.answer.phrase for each in self.findings(report, brief=True))
        return f"the {self.name} test: {', '.join(answers).lower()}"

    def despite(self, report: Report) -> list[str]:
        """What it found, as clauses that follow "No bias detected in ..., yet"."""
        return []

    def upshots(self, report: Report) -> list[tuple[str, str]]:
        """What follows for training, by topic."""
        return []

    def notes(self, report: Report) -> list[str]:
        return []

    def legends(self, report: Report) -> list[str]:
        return [self.legend]

    def method(self, report: Report) -> list[str]:
        """For "Method and limits" on the page."""
        return []

    def panel(self, report: Report) -> Panel | None:
        return None

    def metrics(self, report: Report) -> Iterator[Point]:
        for step, result in enumerate(self.results(report)):
            numbers = (pair for pair in vars(result).items() if isinstance(pair[1], float))
            yield from ((f"{self.name}_{name}", value, step) for name, value in numbers)

    def tags(self, report: Report) -> dict[str, str]:
        return {f"{self.name}_verdict": cast(Any, self.results(report)[0]).verdict}

    # How its findings are confirmed before `watch` publishes them.

    def claims(self, report: Report) -> dict[object, Any]:
        """All that has a verdict and a p-value, by a name that it has in any audit of the data."""
        return dict(enumerate(self.results(report)))

    def finds(self, claim: Any) -> bool:
        return self.answer(claim.verdict).tone is Tone.FOUND

    def p_value(self, claim: Any) -> float | None:
        """The one that its verdict rests on."""
        return claim.p_value

    def screened(self, report: Report, doubtful: list[Any], fresh: Report | None) -> list[R]:
        """The results without the `doubtful` claims. `fresh` is the audit of other rows."""
        return [self.withdrawn(r) if r in doubtful else r for r in self.results(report)]

    def withdrawn(self, claim: Any) -> Any:
        return changed(claim, verdict="inconclusive")

    # How the results of several runs share an entry in a card.

    def subject(self, result: R) -> object:
        """A run replaces the earlier results that have the subject of one of its own."""
        return None

    def abridged(self, result: R) -> R:
        """What the card itself keeps. The rest is in its hidden folder."""
        return result

    def is_excerpt(self, result: R, of: R) -> bool:
        """Whether a new result is an earlier one with something left out."""
        return False

    def stands(self, result: R, report: Report) -> bool:
        """False if the results of other runs, gathered in `report`, contradict it."""
        return True
