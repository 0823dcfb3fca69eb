"""The collection as a folder of static files: an index, and a page and a picture for each split."""

import hashlib
import json
import re
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from ...symmetry.errors import InputError
from ...symmetry.results import BiasVerdict
from ..audits.global_ import GlobalTest
from ..measuring.cache import digest
from ..rendering.page import template_at
from ..rendering.public import public_reason
from ..report.naming import dataset_name, title
from ..runtime import terminal
from ..runtime.environment import own_version
from ..runtime.files import usable_folder, write_atomically
from ..runtime.names import printable
from ..tracking.history import LoggedAudit
from . import text
from .collection import Collection
from .pages import Written, page_path, picture_path, write_pages

_HERE = Path(__file__).parent
# Names our own files, so that no other is ever replaced or deleted, and says what they show.
_MANIFEST = ".symaudit-site.json"
_SLUG = re.compile(r"[a-z0-9-]+")
_SPACE_CARD = b"---\ntitle: Symmetry bias\nsdk: static\n---\n"


def site_folder(out: Path) -> Path:
    folder = usable_folder(out)
    if (folder / "index.html").exists() and not (folder / _MANIFEST).exists():
        raise InputError(f"{folder} has an index.html that is not ours; give another --out.")
    return folder


def write_site(collection: Collection, folder: Path) -> Path:
    """Writes only what has changed since the last time. Returns the index."""
    audits = {_slug(history.current): history.current for history in collection.audited}
    earlier = _read_manifest(folder)
    pages = {
        slug: page
        for slug, page in earlier.items()
        if slug in audits
        and page[:2] == (audits[slug].run_id, own_version())
        and (folder / page_path(slug)).exists()
    }
    # First, so that the next time knows the files of a run that was killed.
    _write_manifest(folder, dict.fromkeys([*earlier, *audits], Written()) | pages)
    due = {slug: audit for slug, audit in audits.items() if slug not in pages}
    with terminal.progress(f"Writing {len(due):,} of {len(audits):,} reports") as progress:
        pages |= write_pages(due, folder, progress)
    write_atomically(folder / "index.html", _index(collection, pages).encode())
    for slug in {*earlier, *audits} - pages.keys():
        for path in (page_path(slug), picture_path(slug)):
            (folder / path).unlink(missing_ok=True)
    _write_manifest(folder, pages)
    with suppress(FileExistsError), (folder / "README.md").open("xb") as card:
        card.write(_SPACE_CARD)
    return folder / "index.html"


def _slug(audit: LoggedAudit) -> str:
    """The same for every audit of a split, so that a link to its report lasts."""
    words = "-".join(re.findall("[a-z0-9]+", title(audit).lower()))[:60]
    return f"{words}-{digest(audit.subject)[:10]}".lstrip("-")


def _read_manifest(folder: Path) -> dict[str, Written]:
    with suppress(FileNotFoundError, ValueError, TypeError, AttributeError):
        stored = json.loads((folder / _MANIFEST).read_bytes())
        return {slug: Written(*page) for slug, page in stored.items() if _SLUG.fullmatch(slug)}
    return {}


def _write_manifest(folder: Path, pages: dict[str, Written]) -> None:
    write_atomically(folder / _MANIFEST, json.dumps(pages).encode())


def _index(collection: Collection, pages: dict[str, Written]) -> str:
    script = (_HERE / "index.js.jinja").read_text(encoding="utf-8")
    helpers = (dataset_name, page_path, picture_path, public_reason, text.day)
    page = template_at(_HERE / "index.html.jinja").render(
        collection=collection,
        rows=[(each, _slug(each.current)) for each in collection.audited],
        pages=pages,
        answer=GlobalTest().answer,
        ranks=[BiasVerdict.NONE, BiasVerdict.INCONCLUSIVE, *GlobalTest.grades],
        tested_under=text.tested_under,
        made=datetime.now(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        **{helper.__name__: helper for helper in helpers},
    )
    return printable(page)
