"""What SOURCE names: a Hub dataset, a folder or a file."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from urllib.parse import unquote

from ....symmetry.errors import InputError
from ...runtime.names import as_path, as_text
from ..formats import format_of
from ..target import Location

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_VIEWER = re.compile(r"(.*/datasets/[^/]+/[^/]+)/viewer(?:/([^/]+))?(?:/([^/]+))?")


@dataclass(frozen=True)
class Address:
    """A source, with the revision, config and split if its URL names them."""

    source: str
    location: Location
    revision: str | None = None
    config: str | None = None
    split: str | None = None


def parse_source(text: str) -> Address:
    """A path that exists wins over a Hub id of the same spelling, as in `datasets`."""
    if "://" in text or text.startswith(("huggingface.co/", "hf.co/")):
        return _parse_url(text.strip())
    path = as_path(os.path.expanduser(text))  # noqa: PTH111 - Path.expanduser raises on "~typo"
    if text and os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a very long name
        if path.is_dir():
            return Address(as_text(path.resolve()), "folder")
        # The name of a link tells the format; that of its target, in the Hub's cache, does not.
        return Address(as_text(path.parent.resolve() / path.name), "file")
    repo_id = text.strip().removesuffix("/")
    hint = _nearby_path(path)
    if _HUB_ID.fullmatch(repo_id) and not (path.parent.is_dir() and (hint or format_of(text))):
        return Address(repo_id, "hub")
    raise InputError(
        f"There is no file or folder {text!r}.{hint} "
        "Give a path, a Hub id (owner/name) or a Hub URL."
    )


def _parse_url(url: str) -> Address:
    from huggingface_hub import constants
    from huggingface_hub.utils import parse_hf_uri

    page = re.split("[?#]", url)[0].rstrip("/")
    config = split = None
    if viewer := _VIEWER.match(page):
        page, config, split = (part and unquote(part) for part in viewer.groups())
    with suppress(ValueError):
        uri = parse_hf_uri(page, endpoint=constants.ENDPOINT)
        if uri.type == "dataset":
            return Address(uri.id, "hub", uri.revision, config or uri.path_in_repo or None, split)
    raise InputError(
        f"That URL is not a dataset's; give one like {constants.ENDPOINT}/datasets/owner/name, "
        "or set HF_ENDPOINT for another Hub."
    )


def _nearby_path(path: Path) -> str:
    try:
        nearest = get_close_matches(path.name, [p.name for p in path.parent.iterdir()], 1, 0.75)
    except OSError:
        return ""
    return f" Did you mean {str(path.parent / nearest[0])!r}?" if nearest else ""
