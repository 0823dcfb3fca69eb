"""Models of the real architectures, with random weights and too few to need a download."""

import json

import pytest
import torch

from .hub import downloads, stub


def save_vision_model(folder):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    config = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=1, patch_size=4, image_size=16
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        transformers.Dinov2Model(config).save_pretrained(folder)
    return str(folder)


def save_classifier(folder, classes, **saving):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    sizes = {"hidden_size": 8, "intermediate_size": 8, "patch_size": 4, "image_size": 8}
    config = transformers.ViTConfig(
        num_hidden_layers=1,
        num_attention_heads=1,
        initializer_range=1.0,
        id2label=dict(enumerate(classes)),
        **sizes,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        transformers.ViTForImageClassification(config).save_pretrained(folder, **saving)
    processor = {"image_processor_type": "ViTImageProcessor", "size": {"height": 8, "width": 8}}
    (folder / "preprocessor_config.json").write_text(json.dumps(processor))
    return folder


def serve_models(monkeypatch):
    """On the stand-in Hub, each folder's files are then also those of a model."""
    route = ("GET", r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)", downloads.resolve)
    monkeypatch.setattr(stub, "ROUTES", [*stub.ROUTES, route])
