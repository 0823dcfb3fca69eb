"""The site's report and picture for each split, from its run in MLflow."""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from signal import SIG_IGN, SIGINT, signal
from typing import Any, NamedTuple

from ...symmetry.errors import InputError
from ..report.naming import title
from ..runtime import terminal
from ..runtime.environment import own_version
from ..tracking import TrackingError
from ..tracking.history import LoggedAudit
from ..tracking.runs import public_page_of

# Drawing a page takes about 15 ms, and where processes are not forked, each takes seconds to start.
_LEAST_FOR_PROCESSES, _MOST_PROCESSES = 100, 8


class Written(NamedTuple):
    """The run and release that a page is from, and what the index takes from its report."""

    run_id: str = ""
    version: str = ""
    has_picture: bool = False
    result: str = ""
    also_found: str = ""


def page_path(slug: str) -> str:
    return f"reports/{slug}.html"


def picture_path(slug: str) -> str:
    return f"poses/{slug}.svg"


def write_pages(
    audits: Mapping[str, LoggedAudit], folder: Path, progress: Callable[[float], None]
) -> dict[str, Written]:
    """By slug. A run whose report is out of reach keeps its line in the index, with no link."""
    for path in (page_path(""), picture_path("")):
        (folder / path).parent.mkdir(exist_ok=True)
    written, failures = {}, []
    with _mapper(len(audits)) as mapped:
        outcomes = mapped(partial(_write, folder), audits, audits.values())
        for done, (slug, outcome) in enumerate(zip(audits, outcomes, strict=True), 1):
            if isinstance(outcome, Written):
                written[slug] = outcome
            else:
                failures.append(f"{title(audits[slug])}: {outcome}")
            progress(done / len(audits))
    if failures:
        terminal.say(f"Reports that could not be read: {len(failures):,}. {failures[0]}")
    return written


@contextmanager
def _mapper(count: int) -> Iterator[Callable[..., Iterator[Any]]]:
    if count < _LEAST_FOR_PROCESSES:
        yield map
        return
    # Twice the cores, since each process also waits for its downloads.
    workers = min(_MOST_PROCESSES, 2 * (os.cpu_count() or 1))
    pool = ProcessPoolExecutor(workers, initializer=signal, initargs=(SIGINT, SIG_IGN))
    try:
        yield partial(pool.map, chunksize=8)
    finally:
        pool.shutdown(cancel_futures=True)


def _write(folder: Path, slug: str, audit: LoggedAudit) -> Written | str:
    """Or why the report could not be read."""
    try:
        public = public_page_of(audit)
    except (InputError, TrackingError) as error:
        return str(error)
    (folder / page_path(slug)).write_bytes(public.page.encode())
    if public.picture:
        (folder / picture_path(slug)).write_bytes(public.picture.encode())
    told = (bool(public.picture), public.result, public.also_found)
    return Written(audit.run_id, own_version(), *told)
