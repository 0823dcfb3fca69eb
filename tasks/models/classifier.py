"""A published image classifier, as a function from rows to the logits of its classes."""

from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from ...symmetry.audits.model.calling import ModelError
from ...symmetry.errors import InputError, SetupError
from ...symmetry.learning.devices import find_device
from ...symmetry.posing.grids import first_axis
from .weights import Fetch, HubFiles, vetted_folder


class ImageClassifier:
    """Each image goes through the model's own preparation, after it was turned."""

    def __init__(self, name: str, fetch: Fetch, device: str | None) -> None:
        if find_spec("transformers") is None:
            raise SetupError(
                'A classifier from the Hub needs an extra; run `pip install ".[pretrained]"` in '
                "the clone."
            )
        self.name, self.device = name, find_device(device)
        with vetted_folder(name, fetch) as folder:
            self.network, self.processor = _loaded(name, folder)
        config = self.network.config
        self.network.to(self.device).eval()
        self.classes = [str(config.id2label.get(n, n)) for n in range(config.num_labels)]
        self.mode = "L" if getattr(config, "num_channels", 3) == 1 else "RGB"

    @classmethod
    def from_folder(cls, folder: Path, device: str | None) -> Self:
        return cls(str(folder), lambda name: next(folder.glob(name), None), device)

    @classmethod
    def from_hub(
        cls, repo: str, revision: str | None, device: str | None
    ) -> tuple[Self, str | None]:
        """Also the commit."""
        files = HubFiles(repo, revision)
        return cls(repo, files, device), files.revision

    @torch.no_grad()
    def __call__(self, rows: Sequence[dict[str, Any]]) -> list[torch.Tensor]:
        if "image" not in rows[0]:
            raise ModelError(f"{self.name} classifies images; give a dataset of images.")
        # One by one, since some models keep each image's own shape.
        prepared = [
            self.processor(images=_picture(row["image"]).convert(self.mode), return_tensors="pt")
            for row in rows
        ]
        pixels = [each["pixel_values"].to(self.device) for each in prepared]
        stacks = [torch.cat(pixels)] if len({each.shape for each in pixels}) == 1 else pixels
        logits = torch.cat([self.network(pixel_values=each).logits for each in stacks])
        # A lone logit could be taken for a probability.
        return list(logits if logits.shape[1] > 1 else logits.sigmoid())


def _loaded(name: str, folder: Path) -> tuple[Any, Any]:
    from transformers import AutoModelForImageClassification
    from transformers.models.auto.image_processing_auto import AutoImageProcessor
    from transformers.utils import logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    safely: dict[str, Any] = {"local_files_only": True, "trust_remote_code": False}
    try:
        network, loading = AutoModelForImageClassification.from_pretrained(
            folder, use_safetensors=True, dtype=torch.float32, output_loading_info=True, **safely
        )
        if not loading["missing_keys"]:
            return network, AutoImageProcessor.from_pretrained(folder, **safely)
    except ImportError as error:
        told = " ".join(str(error).split()).partition(". ")[0]
        raise SetupError(f"{name} needs another package: {told}.") from None
    except Exception as error:
        told = " ".join(str(error).replace(str(folder), name).split()).partition(". ")[0][:200]
        raise InputError(
            f"{name} does not load as an image classifier of transformers ({told}); load it in a "
            "module of yours, and give --model module:name."
        ) from None
    raise InputError(
        f"{name} lacks weights such as {min(loading['missing_keys'])}, which would be random; "
        "give a model that was trained to classify images."
    )


def _picture(image: NDArray[Any]) -> Image.Image:
    """In eight bits, by a scale that no turn changes."""
    if first_axis(image.shape, 2):
        image = np.moveaxis(image, 0, 2)
    if image.ndim == 3:
        image = image[..., :3] if image.shape[2] >= 3 else image[..., 0]
    if image.dtype != np.uint8:
        low, high = float(image.min()), float(image.max())
        fulls = [65535] if image.dtype == np.uint16 else [1, 255][image.dtype.kind in "iu" :]
        if full := next((each for each in fulls if low >= 0 and high <= each), None):
            low, high = 0, full
        image = np.rint((image - low) * (255 / ((high - low) or 1))).astype(np.uint8)
    return Image.fromarray(np.ascontiguousarray(image))
