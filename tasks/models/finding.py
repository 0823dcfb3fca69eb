"""From the text of --model to a model."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...symmetry.errors import InputError
from .own_code import OwnCode

_HUB_ID = re.compile(r"(?:https://(?:huggingface|hf)\.co/)?([\w.-]+/[\w.-]+?)(?:@([\w./-]+))?/?")


@dataclass(frozen=True)
class FoundModel:
    """The model is to be called within `running`. `kind` is that of its output, if known."""

    name: str
    model: Any
    running: Callable[[], AbstractContextManager[Any]] = nullcontext
    kind: str | None = None
    revision: str | None = None


def find_model(name: str, device: str | None) -> FoundModel:
    folder = Path(name).expanduser()
    hub_id = _HUB_ID.fullmatch(name)
    if name and folder.is_dir():
        from .classifier import ImageClassifier

        classifier = ImageClassifier.from_folder(folder, device)
        return FoundModel(name, classifier, kind="class")
    if ":" in name and not hub_id:
        code = OwnCode(name)
        return FoundModel(name, code.model(), code.running)
    if not hub_id or name.startswith(".") or name.endswith(".py") or folder.exists():
        raise InputError(
            f"--model {name!r} names no model. Give module:name for a function or an ASE "
            "calculator, or the Hub id or the folder of an image classifier. A file of weights "
            "needs a module of yours that loads it."
        )
    from .classifier import ImageClassifier

    classifier, revision = ImageClassifier.from_hub(hub_id[1], hub_id[2], device)
    return FoundModel(name, classifier, kind="class", revision=revision)
