"""The columns to read, as far as their names and the options tell."""

from dataclasses import dataclass
from itertools import chain

from .labels import LabelSpec, asked_labels, class_columns, evident_labels
from .reader import Reader
from .units import unit_candidates


@dataclass(frozen=True)
class Selection:
    """evident: tiers of labels, if none was asked for. classes: groupings that are no units."""

    readers: list[Reader]
    needed: set[str]
    asked: list[LabelSpec]
    evident: list[list[LabelSpec]]
    units: list[LabelSpec]
    classes: list[LabelSpec]
    source: LabelSpec | None

    def specs(self) -> list[LabelSpec]:
        """All whose values are kept for each row."""
        named = [*self.asked, *filter(None, [self.source])]
        return list(dict.fromkeys(chain(self.units, self.classes, named, *self.evident)))

    def essential(self) -> set[str]:
        """The same whatever labels were asked for, so that these never change the rows drawn."""
        return self.needed.union(*(s.columns() for s in self.units + self.classes))

    def extra(self) -> set[str]:
        return {column for spec in self.specs() for column in spec.columns()}


def select(readers: list[Reader]) -> Selection:
    fields, options = readers[0].fields, readers[0].options
    asked = asked_labels(fields, options.labels)
    units = unit_candidates(fields, options.unit)
    classes = [field for field in class_columns(fields) if units and field.kind != "array"]
    return Selection(
        readers,
        needed_columns(readers),
        asked,
        [] if asked else evident_labels(fields),
        [LabelSpec(field) for field in units],
        [LabelSpec(field) for field in classes],
        LabelSpec(fields.named(options.by, "--by")) if options.by else None,
    )


def needed_columns(readers: list[Reader]) -> set[str]:
    return {column for reader in readers for field in reader.needed() for column in field.columns}
