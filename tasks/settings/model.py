"""The settings as one typed model, of which Prefect's UI makes a form."""

from dataclasses import fields
from typing import Annotated, Any, TypeVar, cast

from pydantic import AfterValidator, ConfigDict, Field, create_model

from ...symmetry.errors import InputError
from ...symmetry.options import Options
from ..loading.options import DataOptions
from . import FIELDS, OPTIONS, SETTINGS

T = TypeVar("T")


def model_field(name: str) -> tuple[Any, Any]:
    how, default, annotation = SETTINGS[name], FIELDS[name].default, FIELDS[name].type
    word: Any = str
    if how.choices:
        # Only listed here: `check` refuses others, with a better message than pydantic's.
        word = Annotated[str, Field(json_schema_extra={"enum": list(how.choices)})]
        annotation = word | None if default is None else word
    if isinstance(default, tuple):
        annotation, default = list[word], list(default)
    if how.several:
        annotation = Annotated[word | list[word] | None, AfterValidator(_one_or_several)]
    form = f"{how.metavar}; " if how.metavar and not how.metavar.isalpha() else ""
    return annotation, Field(default, description=form + how.help)


def _one_or_several(given: str | list[str] | None) -> str | list[str] | None:
    """A list of one is that word, from which the id of an existing watch was made."""
    return given if not isinstance(given, list) or given[1:] else next(iter(given), None)


_fields: Any = {name: model_field(name) for name in SETTINGS}
_Declared: Any = create_model("_Declared", **_fields)


class Settings(_Declared):
    """The options of `symaudit run` that decide the result."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def check(self) -> None:
        """Raise InputError for what is wrong whatever the data."""
        for options in OPTIONS:
            self.options(options)
        if self.against and "shift" not in self.tests:
            raise InputError("--against needs the shift test; add it to --tests.")

    def options(self, kind: type[T], **others: Any) -> T:
        """The settings that this dataclass holds, but for the `others`."""
        return kind(
            **self.model_dump(include={each.name for each in fields(cast(Any, kind))}) | others
        )

    def data_options(self) -> DataOptions:
        return self.options(DataOptions)

    def test_options(self) -> Options:
        return self.options(Options)


DEFAULT_SETTINGS = Settings()
