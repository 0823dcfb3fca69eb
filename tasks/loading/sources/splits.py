"""The splits that the names of files and folders imply. `datasets` decides."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import lru_cache
from importlib.metadata import version
from itertools import groupby
from pathlib import Path

from ....symmetry.errors import InputError
from ...runtime.claims import scratch_folder
from ...runtime.environment import home
from ...runtime.files import write_atomically
from ..errors import brief
from ..formats import NIFTI
from ..records.names import SPLIT_OF_WORD, split_in
from .cases import SPLIT_FOLDER
from .split_files import SplitFiles, is_sidecar

_SHARD = re.compile(r"(data/[\w.-]{1,100})-\d{5}-of-\d{5}[^/]*")
_MAY_NAME_A_SPLIT = re.compile("|".join(["-of-", *SPLIT_OF_WORD]))
_SEPARATORS = re.compile(r"[-._ 0-9]+")
_SPLIT_OF_LETTERS = {"Tr": "train", "Ts": "test", "Va": "validation"}
# Real paths name a split once or twice.
_MOST_OUTLINES, _MOST_WORDS = 500, 6


def implied_splits(main: SplitFiles, names: Mapping[str, str]) -> dict[str, SplitFiles]:
    """names: each path without the folder or archive above. Empty if they imply no split."""
    if main.format is NIFTI:
        names = {
            path: SPLIT_FOLDER.sub(lambda folder: _SPLIT_OF_LETTERS[folder[2][:2]], name)
            for path, name in names.items()
        }
    if not _MAY_NAME_A_SPLIT.search("\n".join(map(names.__getitem__, main.paths))):
        return {}
    by_outline = defaultdict(list)
    for path in main.paths:
        by_outline[_outline(names[path])].append(path)
    if by_outline.keys() == {"x.csv"}:
        return {}
    found = _splits_of(tuple(sorted(by_outline)[:_MOST_OUTLINES]))
    splits = {
        s: sorted(p for each in outlines for p in by_outline[each]) for s, outlines in found.items()
    }
    unnamed = sorted(set(main.paths).difference(*splits.values()))
    by_names = main.format.access == "single" and not all("/" in o for o in found.get("train", ()))
    # One "test_tube.png" among a thousand images does not make a split, and val.xyz is valine.
    is_doubtful = by_names or ("train" not in splits and main.format.holds != "table")
    if is_doubtful and 2 * len(unnamed) > len(main.paths):
        return {}

    def of_split(paths: list[str], split: str) -> list[str]:
        return [p for p in paths if split_in(names.get(p, "")) in (split, None) or is_sidecar(p)]

    return {
        split: replace(
            main,
            paths=paths,
            sidecars=of_split(main.sidecars, split),
            ignored=of_split(main.ignored, split) + unnamed,
        )
        for split, paths in splits.items()
    }


def _outline(path: str) -> str:
    """The path with only the words that may name a split, which many paths share."""
    if shard := _SHARD.fullmatch(path):
        return f"{shard[1]}-00000-of-00001.csv"
    *folders, name = map(_split_words, path.split("/"))
    kept = [words for words, _ in groupby(filter(None, folders))]
    return "/".join([*kept[:_MOST_WORDS], f"{name or 'x'}.csv"])


@lru_cache(maxsize=1024)
def _split_words(name: str) -> str:
    return "-".join(sorted(SPLIT_OF_WORD.keys() & _SEPARATORS.split(name)))


@lru_cache(maxsize=64)
def _splits_of(outlines: tuple[str, ...]) -> dict[str, list[str]]:
    """Answers are kept, since `datasets` takes a second to import, and few outlines are in use."""
    asked = hashlib.sha256(ascii((version("datasets"), outlines)).encode()).hexdigest()
    kept = home() / "splits" / f"{asked}.json"
    with suppress(OSError, ValueError):
        return dict(json.loads(kept.read_bytes()))
    found = _ask_datasets(outlines)
    with suppress(OSError):
        write_atomically(kept, json.dumps(found).encode())
    return found


def _ask_datasets(outlines: tuple[str, ...]) -> dict[str, list[str]]:
    """It is shown empty files, so it fetches nothing, and need not know our formats."""
    import datasets

    with scratch_folder() as scratch, ExitStack() as stack:
        root = scratch.resolve() / "outline"
        for outline in outlines:
            (root / outline).parent.mkdir(parents=True, exist_ok=True)
            (root / outline).touch()
        if datasets.is_progress_bar_enabled():
            datasets.disable_progress_bars()
            stack.callback(datasets.enable_progress_bars)
        try:
            builder = datasets.load_dataset_builder(str(root), cache_dir=str(scratch))
        except ValueError as error:
            raise InputError(f"The file names give no valid split: {brief(error)}.") from error
        return {
            str(split): sorted({Path(file).relative_to(root).as_posix() for file in files})
            for split, files in builder.config.data_files.items()
        }
