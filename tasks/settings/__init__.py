"""The table of the settings, gathered from their declarations. Imports nothing heavy."""

from dataclasses import Field, dataclass, fields

from ...symmetry.errors import InputError
from ...symmetry.options import check_choices, declared, setting
from ..audits import TESTS
from ..loading.options import DataOptions

_NAMES = tuple(test.name for test in TESTS if test.selectable)


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    tests: tuple[str, ...] = setting(
        _NAMES,
        "any of them, with commas; default: all that apply",
        "LIST",
        choices=_NAMES,
        parse=lambda text: text.lower().replace(",", " ").split(),
        not_for=("trial",),
    )

    def __post_init__(self) -> None:
        if not self.tests:
            raise InputError(f"No test is chosen; give some of {','.join(_NAMES)}.")
        check_choices(self)


OPTIONS = tuple(dict.fromkeys([DataOptions, RunOptions, *(test.options for test in TESTS)]))
SETTINGS = {name: how for options in OPTIONS for name, how in declared(options).items()}
FIELDS: dict[str, Field] = {
    each.name: each for options in OPTIONS for each in fields(options) if "setting" in each.metadata
}


def flag(name: str) -> str:
    return f"--{SETTINGS[name].flag or name.replace('_', '-')}"
