"""Which files make up each config and split, as they do for `load_dataset`."""

import glob
import json
import posixpath
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import Any

from ....symmetry.errors import InputError, unknown_name
from ..errors import listed, reading
from ..formats import FORMATS, IMAGE, JSON, NIFTI, NOT_READ, format_of, suffix_of
from ..records.names import SPLIT_OF_WORD, SPLIT_WORDS
from .card import declared_splits, matching, read_configs
from .converted import CONVERTED, converted_configs
from .listing import Listing
from .split_files import SplitFiles, is_sidecar, is_visible, main_format
from .splits import implied_splits

DEFAULT_CONFIG = "default"
# With fewer different pictures than this, no audit has a verdict that could go stale.
_FEWEST_PICTURES = 8


class Layout:
    def __init__(self, listing: Listing) -> None:
        self._listing, self._entries = listing, read_configs(listing)
        self._paths = list(filter(is_visible, listing.files))
        self.splits = cache(self._splits)
        converted = converted_configs(self._paths)
        self.configs = list(converted or self._entries)
        self._entries |= converted

    def default_config(self) -> str | None:
        self._refuse_script()
        if len(self.configs) == 1:
            return self.configs[0]
        marked = [name for name, entry in self._entries.items() if entry.get("default")]
        return next(iter(marked), DEFAULT_CONFIG if DEFAULT_CONFIG in self.configs else None)

    def has_config(self, name: str) -> bool:
        return name.lower() in map(str.lower, self.configs) or bool(self._under(name))

    def config_named(self, name: str) -> str:
        """A config of the card, else a folder, file or pattern within the dataset."""
        for config in sorted(self._entries, key=lambda config: config != name):
            if config.lower() == name.lower():
                return config
        if self._under(path := name.strip("/")):
            return path
        raise unknown_name("config", name, self.configs)

    def entry(self, config: str) -> dict[str, Any]:
        return self._entries.get(config, {})

    def split_named(self, config: str, name: str | None) -> str:
        splits = self.splits(config)
        if name is None:
            if "train" in splits or len(splits) == 1:
                return "train" if "train" in splits else next(iter(splits))
            raise InputError(
                f"{self._listing.source} has no train split; "
                f"choose one of {listed(splits)} with --split."
            )
        usual = SPLIT_OF_WORD.get(name.lower(), name)
        for spelling in (name, name.lower(), *SPLIT_WORDS.get(usual, ())):
            if spelling in splits:
                return spelling
        if self.may_hold_splits(config):
            return usual
        raise unknown_name("split", name, splits)

    def may_hold_splits(self, config: str) -> bool:
        """Whether the names show no split, while the inside of the files could."""
        if [*self.splits(config)] != ["train"]:
            return False
        files = self.files(config, "train")
        form = files.format
        return form.holds in ("files", "arrays") or form is JSON or bool(files.sidecars)

    def files(self, config: str, split: str) -> SplitFiles:
        """Of a split that only the files can show, those of the whole config."""
        splits = self.splits(config)
        if found := splits.get(split if split in splits else "train"):
            return found
        source, others = self._listing.source, [p for p in self._listing.files if p[0] != "."]
        if self._listing.links:
            raise InputError(f"{source} has no data file of its own. {self._listing.about_links()}")
        if self.entry(config).get("data_files") and any(map(format_of, self._paths)):
            raise InputError(
                f"The card of {source} names no existing file for split {split!r} of config "
                f"{config!r}; mend its data_files, or give a path with --config."
            )
        raise nothing_readable(source, others)

    def named_files(self, files: SplitFiles) -> list[str]:
        """The other files that a row could name: a table's pictures, or a scene's buffers."""
        if files.format.holds in ("table", "arrays", "files"):
            pictures = [path for path in self._paths if format_of(path) in (IMAGE, NIFTI)]
            return pictures if len(pictures) >= _FEWEST_PICTURES else []
        needs = files.format.needs
        needed = [path for path in self._listing.files if needs and path.endswith(needs)]
        return needed + [p for p in files.ignored if files.sidecars and format_of(p) is IMAGE]

    def _splits(self, config: str) -> dict[str, SplitFiles | None]:
        entry = self.entry(config)
        if self._listing.location == "file":
            return {"train": self._choose(self._listing.files)}
        if not entry or ("config_name" not in entry and self._under(config)):
            return self._implied_splits(config)
        self._refuse_script()
        base = posixpath.normpath(str(entry.get("data_dir") or "").strip("/"))
        if entry.get("data_files") is None:
            return self._implied_splits(base)
        paths = [path for path in self._listing.files if is_visible(posixpath.basename(path))]
        declared = declared_splits(config, entry["data_files"]).items()
        return {
            split: self._listed(
                [posixpath.normpath(posixpath.join(base, p)) for p in patterns], paths
            )
            for split, patterns in declared
        }

    def _listed(self, patterns: list[str], paths: list[str]) -> SplitFiles | None:
        found = self._choose(matching(patterns, paths))
        missing = [p for p in patterns if not {*p} & {*"*?["} and p not in self._listing.files]
        return found and replace(found, missing=missing)

    def _under(self, base: str) -> list[str]:
        inside = [
            path for path in self._paths if base in (".", path) or path.startswith(base + "/")
        ]
        return inside or matching([f"**/{base}"] * ("*" in base), self._paths)

    def _choose(self, paths: Iterable[str]) -> SplitFiles | None:
        found = main_format({path: self._listing.files[path] for path in paths})
        return found and self._with_metadata(found)

    def _with_metadata(self, files: SplitFiles) -> SplitFiles:
        """A metadata.csv describes the files below it, whether or not the split lists it."""
        folders = {path.rpartition("/")[0] for path in files.paths if files.format.holds != "table"}
        above = [path for path in self._paths if is_sidecar(path) and _above(path, folders)]
        others = [path for path in files.sidecars if not is_sidecar(path)]
        return replace(
            files, sidecars=[path for path in above or others if path not in files.paths]
        )

    def _implied_splits(self, base: str) -> dict[str, SplitFiles | None]:
        paths, prefix = self._under(base), "" if base == "." else f"{base}/"
        if saved := self._saved_splits(prefix):
            return saved
        if not (main := self._choose(paths)) or base in paths:
            return {"train": main}
        found = implied_splits(main, {path: path.removeprefix(prefix) for path in paths})
        return {split: self._with_metadata(each) for split, each in found.items()} or {
            "train": main
        }

    def _saved_splits(self, prefix: str) -> dict[str, SplitFiles | None]:
        """`save_to_disk` lists its splits and shards, and other Arrow files there are caches."""

        def listed_in(path: str, read: Callable[[Any], Iterable[str]]) -> list[str]:
            if not (file := self._listing.files.get(path)):
                return []
            with reading(file, JSON.name):
                return list(read(json.loads(file.read())))

        def shards(folder: str) -> list[str]:
            def read(state: Any) -> Iterable[str]:
                return (
                    glob.escape(folder + each["filename"]) for each in state.get("_data_files", ())
                )

            is_saved = f"{folder}dataset_info.json" in self._listing.files
            return listed_in(f"{folder}state.json", read) if is_saved else []

        splits = listed_in(f"{prefix}dataset_dict.json", lambda stored: map(str, stored["splits"]))
        folders = {split: f"{prefix}{split}/" for split in splits} or {"train": prefix}
        return {s: self._listed(p, self._paths) for s, f in folders.items() if (p := shards(f))}

    def _refuse_script(self) -> None:
        script = re.split(r"[/\\]", self._listing.source)[-1] + ".py"
        if script in self._listing.files:
            folders = sorted({posixpath.dirname(p) or p for p in self._paths if format_of(p)})
            remedy = (
                f"name its data with --config PATH ({listed(folders, 5)})"
                if folders
                else "convert the data to Parquet"
            )
            if self._listing.location == "hub":
                remedy += f", or try --revision {CONVERTED}"
            raise InputError(
                f"{self._listing.source} is built by the loading script {script}, "
                f"which is never run; {remedy}."
            )


def nothing_readable(where: str, paths: list[str]) -> InputError:
    for path in paths:
        if cause := NOT_READ.get(suffix_of(path)):
            return InputError(f"{where} has no data file that can be read: {path} holds {cause}.")
    held = f" (it holds {listed(paths, 5)})" if paths else ""
    readable = ", ".join(known.suffixes[0] for known in FORMATS if known.suffixes)
    return InputError(f"{where} has no data file that can be read{held}; use {readable}.")


def _above(sidecar: str, folders: set[str]) -> bool:
    home = posixpath.dirname(sidecar)
    return any(not home or f"{folder}/".startswith(f"{home}/") for folder in folders)
