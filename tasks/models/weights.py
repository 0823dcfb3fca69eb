"""The files of a published model that are safe to load: its settings, and safetensors.

transformers is shown only those, so no setting can lead it to a pickle, to code or to another repo.
"""

import json
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ...symmetry.errors import InputError, SetupError

Fetch = Callable[[str], Path | None]
"""Gives the file of that name, if the model has one."""

_CONFIG, _PROCESSOR = "config.json", "preprocessor_config.json"
_WEIGHTS, _INDEX = "model.safetensors", "model.safetensors.index.json"
_SHARD = re.compile(r"\w[\w.-]*\.safetensors")
# These name other files, or kernels to download and run.
_LEADS_ELSEWHERE = re.compile(r"transformers_weights|_?\w+_implementation\w*|quantization_config")
_OWN_MODULE = "load it in a module of yours, and give --model module:name"


class HubFiles:
    """All come from one commit, the `revision` once the first is fetched."""

    def __init__(self, repo: str, revision: str | None) -> None:
        self.repo, self.revision = repo, revision

    def __call__(self, name: str) -> Path | None:
        from httpx2 import HTTPError
        from huggingface_hub import errors, hf_hub_download

        try:
            path = Path(hf_hub_download(self.repo, name, revision=self.revision))
        except errors.RemoteEntryNotFoundError:
            return None
        except (errors.RepositoryNotFoundError, errors.RevisionNotFoundError, ValueError):
            raise SetupError(
                f"The Hub has no model {self.repo} at that revision, or you have no access to it; "
                "check the id and HF_TOKEN. For your own code, give --model module:name."
            ) from None
        except (HTTPError, errors.LocalEntryNotFoundError) as error:
            # A mirror may not say which thing it lacks, and offline only the cache knows.
            reply = getattr(error, "response", getattr(error.__cause__, "response", None))
            is_absent = getattr(reply, "status_code", None) in (403, 404)
            if name != _CONFIG and (is_absent or _is_known_to_lack(self.repo, name, self.revision)):
                return None
            raise SetupError(
                f"Could not fetch {name} of {self.repo} from the Hub ({type(error).__name__}); "
                "check the id, the network and HF_TOKEN."
            ) from None
        self.revision = path.parent.name
        return path


def _is_known_to_lack(repo: str, name: str, revision: str | None) -> bool:
    from huggingface_hub import _CACHED_NO_EXIST, try_to_load_from_cache

    return try_to_load_from_cache(repo, name, revision=revision) is _CACHED_NO_EXIST


@contextmanager
def vetted_folder(model: str, fetch: Fetch) -> Iterator[Path]:
    if (config := _settings(model, fetch, _CONFIG)) is None:
        raise InputError(
            f"{model} has no {_CONFIG}, as a model of transformers has; {_OWN_MODULE}."
        )
    settings = {_CONFIG: config, _PROCESSOR: _settings(model, fetch, _PROCESSOR)}
    if any("auto_map" in (each or ()) for each in settings.values()):
        raise InputError(
            f"{model} comes with code of its own, which is never run. If you trust it, "
            f"{_OWN_MODULE}."
        )
    weights = {_WEIGHTS: fetch(_WEIGHTS)}
    if not weights[_WEIGHTS] and (index := _settings(model, fetch, _INDEX)):
        settings[_INDEX], listed = index, index.get("weight_map")
        shards = {*map(str, listed.values())} if isinstance(listed, dict) else set()
        weights = {name: fetch(name) if _SHARD.fullmatch(name) else None for name in shards}
    if not weights or not all(weights.values()):
        raise InputError(
            f"{model} has no weights in safetensors, and others are pickles, which can run code "
            f"and are never loaded. Convert them, or if you trust them, {_OWN_MODULE}."
        )
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        for name, values in settings.items():
            if values is not None:
                (folder / name).write_text(json.dumps(values), encoding="utf-8")
        for name, file in weights.items():
            assert file is not None
            try:
                (folder / name).symlink_to(file.resolve())
            except OSError:  # Windows
                shutil.copy(file, folder / name)
        yield folder


def _settings(model: str, fetch: Fetch, name: str) -> dict[str, Any] | None:
    def kept(values: dict[str, Any]) -> dict[str, Any]:
        return {key: it for key, it in values.items() if not _LEADS_ELSEWHERE.fullmatch(key)}

    if (file := fetch(name)) is None:
        return None
    try:
        return dict(json.loads(file.read_bytes(), object_hook=kept))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"The {name} of {model} is not valid; choose another model.") from None
