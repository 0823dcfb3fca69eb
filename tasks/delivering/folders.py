"""A report's files on disk."""

import hashlib
import json
from pathlib import Path

from ...symmetry.errors import InputError
from ..loading import Target
from ..publishing import preview_card
from ..report import Report
from ..report.naming import folder_names
from ..runtime import terminal
from ..runtime.environment import home
from ..runtime.errors import ServiceError
from ..runtime.files import usable_folder, write_atomically
from ..runtime.names import as_path


def out_folders(out: Path, targets: list[Target]) -> list[Path]:
    """`out` itself for one report, else a subfolder each. Refuses one that cannot be used."""
    out = usable_folder(out)
    for target in targets:
        if target.location == "folder" and out.is_relative_to(as_path(target.source)):
            inside = out.relative_to(as_path(target.source)).parts
            if not any(part.startswith(".") for part in inside):
                terminal.say(f"{out} is inside the dataset, where a loader may take it for data.")
    return [out] if len(targets) == 1 else [out / name for name in folder_names(targets)]


def default_folder(report: Report) -> Path:
    """Named by the result, so that repeating an audit adds no folder."""
    result = hashlib.sha256(json.dumps(report.published()).encode()).hexdigest()[:8]
    return home() / "reports" / f"{folder_names([report.dataset])[0]}-{result}"


def write_cards(reports: list[Report], folders: list[Path], *, card_only: bool) -> None:
    """The card as all these reports would leave it. They stand even if it cannot be read."""
    try:
        card = preview_card(*reports, card_only=card_only)
        for folder in folders:
            write_atomically(folder / "card.md", card)
    except (InputError, ServiceError) as error:
        for folder in folders:
            (folder / "card.md").unlink(missing_ok=True)
        terminal.say(f"No card.md: {error}")
