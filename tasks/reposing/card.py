"""The card of a copy: where it came from, above the original's own licence and credit."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from ...symmetry.errors import InputError
from ..card import escaping
from ..card.markers import cut
from ..loading.containers.files import DataFile
from ..loading.sources.card import read_header
from ..loading.sources.listing import Listing
from ..runtime.environment import own_version
from .outcome import CopiedConfig, Copy

CARD = "README.md"
_LEGAL = re.compile(r"(licen[cs]es?|copying|notice|citation|authors)([-_. ][^/]*|/[^/]+)?", re.I)
# These describe the original's files, or identify the original itself.
_STALE = {"configs", "dataset_info", "size_categories", "train-eval-index", "doi"}
_HEADER = re.compile(r"\A\s*---[ \t]*\r?\n(.*?\r?\n)??---[ \t]*(\r?\n|\Z)", re.DOTALL)


def legal_files(listing: Listing) -> list[DataFile]:
    return [file for path, file in listing.files.items() if _LEGAL.fullmatch(path)]


def original_text(listing: Listing) -> str:
    """Without its header, and without the audits, which are of the old poses."""
    if listing.location == "file" or not (file := listing.files.get(CARD)):
        return ""
    card = file.read()
    if card.startswith((b"\xff\xfe", b"\xfe\xff")):
        card = card.decode("utf-16", "replace").encode()
    try:
        card = cut(card).without_section()
    except InputError as error:
        raise InputError(str(error).replace("publish again", "run this again")) from error
    return _HEADER.sub("", card.decode("utf-8-sig", "replace")).replace("\r\n", "\n").strip()


def card_of(copy: Copy, listing: Listing, original: str) -> str:
    header = {name: value for name, value in read_header(listing).items() if name not in _STALE}
    header["pretty_name"] = f"{header.get('pretty_name') or copy.name}, in random poses"
    if listing.location == "hub":
        header["source_datasets"] = [copy.name]
    header["configs"] = list(map(_entry, copy.configs))
    parts = ["# " + escaping.text(f"{copy.name}, in random poses"), *_account(copy)]
    if copy.notes:
        parts.append("\n".join(f"- {_public(note, listing)}" for note in copy.notes))
    if original:
        parts += [
            "## The original's card",
            "Its licence and credit hold for this copy too. What it says of poses and files "
            "describes the original.",
            original,
        ]
    elif "license" not in header and not legal_files(listing):
        parts.append("The original came with no card or licence; its terms hold for this copy too.")
    block = yaml.safe_dump(header, sort_keys=False, allow_unicode=True, width=1 << 20)
    return "\n\n".join([f"---\n{block}---", *parts]) + "\n"


def _entry(config: CopiedConfig) -> dict[str, Any]:
    files = [{"split": split.name, "path": split.pattern} for split in config.splits]
    default = {"default": True} if config.is_default else {}
    # `load_dataset` caches a folder by its name and this entry, and would serve an earlier copy.
    about = f"In random poses under {config.group}; contents {config.digest}"
    return {"config_name": config.name, "description": about, "data_files": files, **default}


def _account(copy: Copy) -> Iterator[str]:
    name = escaping.name
    at = f" at revision `{copy.revision}`" if copy.revision else ""
    yield (
        f"A copy of {name(copy.name)}{at}, changed so that each row is in a random pose of its "
        f"own. symaudit {own_version()} made it with seed {copy.seed}:"
    )
    yield f"```bash\n{copy.command}\n```"
    yield escaping.table(
        ["Config", "Rows", "Group", "Changed", "Applied element"],
        (
            [
                name(config.name),
                ", ".join(f"{name(split.name)} {split.rows:,}" for split in config.splits),
                name(config.group),
                ", ".join(map(name, config.changed)),
                name(config.pose_column),
            ]
            for config in copy.configs
        ),
    )
    yield from dict.fromkeys(config.to_restore for config in copy.configs)


def _public(note: str, listing: Listing) -> str:
    """A parser's account of a bad row may say where on this machine its file is."""
    folders = [listing.scratch] + [Path(listing.source).parent] * (listing.location != "hub")
    for folder in (folder for folder in folders if folder.name):
        note = note.replace(f"{folder}/", "")
    return escaping.text(note)
