"""How a setting is declared, and those of the tests. Imports nothing heavy, for `--help`."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import partial
from typing import TYPE_CHECKING, Any

from .errors import unknown_name
from .kinds import group_names, scorers

if TYPE_CHECKING:
    from .groups.base import MatrixGroup
    from .learning.learner import FrozenModel


@dataclass(frozen=True)
class Setting:
    """One option. Its flag, its field in Prefect's form, its place in a report, in the command
    that repeats the audit and in the cache keys all follow from this.
    """

    help: str
    metavar: str | None = None
    flag: str | None = None  # by default the name with dashes
    choices: tuple[str, ...] = ()
    parse: Callable[[str], Any] | None = None  # for a list: it is one word, not a repeated flag
    several: bool = False  # a word, or a list if the flag is repeated
    not_for: tuple[str, ...] = ()  # the commands that lack the flag
    ignored_by: tuple[str, ...] = ()  # these tests get the default, and so keep their cache
    keyed: bool = True  # False only if the results do not depend on it
    reported: bool = True  # False if a report states it outside its `settings`
    repeated: bool = False  # in the command even at its default, which a release may change
    heading: str = ""  # each {value} but the default has its own entry in a card, under this
    note: str = ""  # shown beside the result at any {value} but the default


def setting(default: Any, help: str, metavar: str | None = None, **how: Any) -> Any:
    """A field of a dataclass of options. The arguments are those of `Setting`."""
    return field(default=default, metadata={"setting": Setting(help, metavar, **how)})


def declared(options: Any) -> dict[str, Setting]:
    return {f.name: f.metadata["setting"] for f in fields(options) if "setting" in f.metadata}


def check_choices(options: Any) -> None:
    for name, how in declared(options).items():
        value = getattr(options, name)
        for word in value if isinstance(value, tuple | list) else [value]:
            if how.choices and isinstance(word, str) and word not in how.choices:
                raise unknown_name(name.removesuffix("s"), word, how.choices)


_for_whole_rows = partial(setting, not_for=("trial",), ignored_by=("local", "task"))


@dataclass(frozen=True, kw_only=True)
class Options:
    """How to test."""

    group: "str | MatrixGroup | None" = setting(  # noqa: RUF009
        None, "default: the data's natural group", "G", choices=group_names(), reported=False
    )
    seed: int = 0  # declared with the options of the data, whose rows it also draws
    effort: str = setting(
        "standard", "how long to train", "E", choices=("quick", "standard", "thorough")
    )
    origin: str = _for_whole_rows(
        "centroid",
        "what rows turn about",
        "O",
        choices=("centroid", "stored"),
        ignored_by=("local",),
        heading="{value} origin",
        note="The rows were not centred, so an offset from the origin counts as bias too.",
    )
    ordered: bool = _for_whole_rows(
        False,
        "let the scorer see the order of the atoms or points",
        heading="order seen",
        note="The classifier also saw the order of the {parts} in each row.",
    )
    protocol: str = _for_whole_rows(
        "paired", "how rows meet their copies", "P", choices=("paired", "paper")
    )
    scorer: str = setting(
        "default",
        "the classifier of whole rows",
        "NAME",
        choices=("default", *scorers()),
        ignored_by=("local",),
    )
    device: str | None = setting(
        None, "cpu, cuda, cuda:1; default: CUDA if present", "D", keyed=False, reported=False
    )
    # What the scorer runs, if that is a download. This package makes none, so the caller gives it.
    model: "FrozenModel | None" = None

    def __post_init__(self) -> None:
        if isinstance(self.group, str):
            object.__setattr__(self, "group", self.group.lower())
        check_choices(self)
