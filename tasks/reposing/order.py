"""What the user asked for."""

from dataclasses import dataclass

from ..loading.options import DataOptions, names_in
from ..rendering.command import flag_words, shell_word


@dataclass(frozen=True)
class Order:
    """group: None for the data's natural one. budget: the most bytes to download, if any."""

    source: str
    options: DataOptions
    group: str | None = None
    dropped: tuple[str, ...] = ()
    budget: int | None = None

    def command(self, name: str, revision: str | None) -> str:
        """The line that makes the same copy of the source, if that is called `name`."""
        options = self.options
        given = {
            "revision": revision,
            "config": list(names_in(options.config)),
            "split": list(names_in(options.split)),
            "group": self.group,
            "seed": options.seed,
            "labels": list(options.labels),
            "columns": list(options.columns),
            "coordinates": options.coordinates,
        }
        words = ["symaudit repose", shell_word("./" * name.startswith("-") + name), "--out DIR"]
        words += (
            w for key, value in given.items() if value is not None for w in flag_words(key, value)
        )
        return " ".join([*words, *(f"--drop={shell_word(each)}" for each in self.dropped)])
