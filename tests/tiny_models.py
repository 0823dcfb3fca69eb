"""Models of the real architectures, with random weights and too few to need a download."""

import pytest
import torch


def save_vision_model(folder):
    transformers = pytest.importorskip("transformers", reason="needs the pretrained extra")
    config = transformers.Dinov2Config(
        hidden_size=16, num_hidden_layers=1, num_attention_heads=1, patch_size=4, image_size=16
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        transformers.Dinov2Model(config).save_pretrained(folder)
    return str(folder)
