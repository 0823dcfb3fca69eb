"""The splits that the names of files and folders imply, by the rules of `datasets`."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from ....symmetry.errors import InputError
from ..errors import brief
from ..files import DataFile
from .split_files import main_format

SPLIT_WORDS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "dev", "val"),
    "test": ("test", "testing", "eval", "evaluation"),
}
# Paths that match none of this spare us the slow import of `datasets`.
_MAY_NAME_A_SPLIT = re.compile("|".join(["-of-", *(w for ws in SPLIT_WORDS.values() for w in ws)]))


def implied_splits(files: Mapping[str, DataFile], prefix: str = "") -> dict[str, list[str]]:
    """`prefix` starts every path, and names no split."""
    main = main_format(files)
    inner = [path.removeprefix(prefix) for path in main.paths] if main else []
    if not main or not any(map(_MAY_NAME_A_SPLIT.search, inner)):
        return {"train": list(files)}
    from datasets.data_files import _get_data_files_patterns

    try:
        patterns = _get_data_files_patterns(lambda pattern: matching([pattern], inner))
    except ValueError as error:
        raise InputError(f"The file names give no valid split: {brief(error)}.") from error
    # One "test_tube.png" among a thousand images does not make a split.
    if main.format.classes and "train" not in patterns:
        covered = sum(len(matching(globs, inner)) for globs in patterns.values())
        if covered < len(inner) / 2:
            return {"train": list(files)}
    every = [path.removeprefix(prefix) for path in files]
    return {
        str(split): [prefix + path for path in matching(globs, every)]
        for split, globs in patterns.items()
    }


def matching(patterns: Sequence[str], paths: Sequence[str]) -> list[str]:
    from fsspec.utils import glob_translate

    # "**.csv" is an old spelling of "**/*.csv" that cards still hold.
    globs = [re.sub(r"\*\*(?=[^/])", "**/*", posixpath.normpath(p)) for p in patterns]
    globs = [re.sub(r"(?<=[^/])\*\*", "*", glob) for glob in globs]
    if not globs:
        return []
    return list(filter(re.compile("|".join(map(glob_translate, globs))).match, paths))
