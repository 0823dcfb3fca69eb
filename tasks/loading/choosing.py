"""Which configs and splits of a dataset the options mean."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from ...symmetry.errors import InputError
from ..runtime.errors import is_fault_of_data
from .errors import NothingToReadError, listed
from .limits import MAX_CONFIGS, MAX_SPLITS, PEEK_BYTES
from .options import ALL, DataOptions, names_in
from .sources.layout import Layout
from .sources.listing import Listing

_log = logging.getLogger(__name__)
_PATIENT_PEEK_BYTES = 16 << 20


@dataclass(frozen=True)
class Chooser:
    """`thrifty` is for a pass over many datasets, of which few have every name that it asks for."""

    listing: Listing
    layout: Layout
    options: DataOptions
    thrifty: bool

    def chosen(self) -> list[tuple[str, str]]:
        """Pairs of config and split."""
        layout, asked = self.layout, names_in(self.options.config)
        if is_all := self._means_all(asked, layout.has_config, "config"):
            self._check_count(layout.configs)
            configs = layout.configs if len(layout.configs) == 1 else []
        elif asked:
            configs = self._found(asked, layout.config_named, lenient=self.thrifty)
        else:
            configs = list(filter(None, [layout.default_config()]))
        if configs:
            splits = {config: self._splits(config, lenient=self.thrifty) for config in configs}
        else:
            splits = self._with_geometry(is_all)
        pairs = [(config, split) for config, names in splits.items() for split in names]
        self._check_count(pairs)
        return pairs

    def _splits(self, config: str, *, lenient: bool) -> list[str]:
        layout, asked = self.layout, names_in(self.options.split)
        if self._means_all(asked, layout.splits(config).__contains__, "split"):
            return self._every_split(config)
        if not asked:
            return [layout.split_named(config, None)]
        return self._found(asked, partial(layout.split_named, config), lenient=lenient, of=config)

    def _every_split(self, config: str) -> list[str]:
        if not self.layout.may_hold_splits(config):
            return list(self.layout.splits(config))
        from .peek import refuse_text, require_geometry
        from .tables.opening import splits_within
        from .tables.table import Request

        if self.thrifty:
            require_geometry(self.listing, self.layout, config, "train", self.options)
        else:
            refuse_text(self.listing, self.layout, config, "train", self.options)
        request = Request(self.options.rows, self.options.seed, self.options.max_download)
        return splits_within(self.listing, self.layout, config, request)

    def _means_all(self, asked: Sequence[str], exists: Callable[[str], bool], noun: str) -> bool:
        """Many datasets have a config that is itself called all."""
        word = next((name for name in asked if name.lower() == ALL), None)
        if word and exists(word):
            told = "%s has a %s named %s, and that is audited; name each other one with --%s."
            _log.warning(told, self.listing.source, noun, word, noun)
            return False
        return word is not None

    def _found(
        self, asked: Sequence[str], find: Callable[[str], str], *, lenient: bool, of: str = ""
    ) -> list[str]:
        """If `lenient`, one name that exists is enough."""
        found, missing = [], {}
        for name in asked:
            try:
                found.append(find(name))
            except InputError as error:
                if not (lenient and is_fault_of_data(error)):
                    raise
                missing[name] = error
        if not found:
            raise missing[asked[0]]
        if missing:
            what = (
                f"split {listed(missing)} in {listed([of])}" if of else f"config {listed(missing)}"
            )
            _log.warning("%s has no %s.", self.listing.source, what)
        return list(dict.fromkeys(found))

    def _check_count(self, chosen: Collection[object]) -> None:
        if len(chosen) > MAX_SPLITS:
            raise InputError(
                f"That is {len(chosen):,} or more splits of {self.listing.source}, and one command "
                f"audits up to {MAX_SPLITS}; name some with --config and --split."
            )

    def _with_geometry(self, is_all: bool) -> dict[str, list[str]]:
        """The splits of each config that has geometry. Unless `is_all`, of the first few."""
        from .peek import Ration, Unsettled, peek

        listing, layout = self.listing, self.layout
        chosen: dict[str, list[str]] = {}
        refusals: dict[str, InputError] = {}
        shared = Ration(PEEK_BYTES)
        for number, config in enumerate(layout.configs):
            if not is_all and (len(chosen) == MAX_CONFIGS or number == 4 * MAX_CONFIGS):
                rest = listed(layout.configs[number:], 10)
                _log.warning("Left out of %s, unless --config is all: %s.", listing.source, rest)
                break
            ration = shared if self.thrifty and not chosen else Ration(_PATIENT_PEEK_BYTES)
            splits: list[str] = []
            try:
                splits = self._splits(config, lenient=True)
                peek(listing, layout, config, splits[0], self.options, ration)
                chosen[config] = splits
            except Unsettled:
                remedy = f"if it has some, audit it with `symaudit run --config {listed([config])}`"
                doubt = InputError(f"The start of a config shows no geometry; {remedy}.")
                refusals = {config: doubt} | refusals
            except InputError as error:
                if not is_fault_of_data(error):
                    raise
                if splits and (is_all or splits[1:]) and not isinstance(error, NothingToReadError):
                    chosen[config] = splits  # A damaged split fails by itself, and hides no other.
                else:
                    refusals[config] = error
        if not chosen:
            raise InputError(
                f"No config of {listing.source} can be audited ({listed(layout.configs, 10)}). "
                f"For example: {next(iter(refusals.values()))}"
            )
        for config, refusal in refusals.items():
            level = logging.WARNING if is_all else logging.INFO
            _log.log(level, "Leaving out the config %s: %s", listed([config]), refusal)
        return chosen
