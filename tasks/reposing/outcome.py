"""What a finished copy holds, for its card and for the terminal."""

from dataclasses import dataclass
from pathlib import Path

from ..loading.errors import listed


@dataclass(frozen=True)
class CopiedSplit:
    """pattern: of its files, within the copy."""

    name: str
    rows: int
    pattern: str


@dataclass(frozen=True)
class CopiedConfig:
    """changed: the columns that follow the pose. to_restore: how to undo it, in Markdown.

    digest: of its files.
    """

    name: str
    is_default: bool
    splits: list[CopiedSplit]
    group: str
    changed: list[str]
    pose_column: str
    to_restore: str
    digest: str


@dataclass(frozen=True)
class Copy:
    """name: of the source, without the folders above it. notes: where the copy falls short."""

    name: str
    revision: str | None
    seed: int
    command: str
    configs: list[CopiedConfig]
    notes: list[str]

    def summary(self, out: Path) -> str:
        lines = [f"Wrote {out}"]
        for config in self.configs:
            rows = ", ".join(f"{split.name} {split.rows:,}" for split in config.splits)
            lines += [
                f"  {config.name}: {rows} rows under {config.group}",
                f"    changed: {listed(config.changed, 12)}; element: {config.pose_column}",
            ]
        return "\n".join([*lines, *(f"  note: {note}" for note in self.notes)])
