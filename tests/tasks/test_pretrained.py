"""The pretrained scorer, on a tiny model of that architecture saved to a folder."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.angles import at_any_angle
from benchmarks.rows import made_up_images
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.errors import SetupError
from symaudit.symmetry.groups.planar import SO2
from symaudit.symmetry.kinds.images.pointers import leans
from symaudit.symmetry.kinds.preparing import prepare
from symaudit.symmetry.options import Options
from symaudit.symmetry.stats.seeds import Seed
from symaudit.symmetry.trial.fitting import run_model
from symaudit.tasks.measuring import hub_models, pretrained

from ..tiny_models import save_vision_model

OPTIONS = Options(scorer="pretrained", model=pretrained.embed, effort="quick", device="cpu")


@pytest.fixture(scope="module")
def tiny_model(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pretrained, "MODEL", save_vision_model(tmp_path_factory.mktemp("model")))
        yield


def test_each_row_is_read_once_in_each_pose_for_all_tests(tiny_model):
    seen = Counter()

    def counted(batches, count):
        batches = list(batches)
        seen.update(image.numpy().tobytes() for batch in batches for image in batch)
        return pretrained.embed(iter(batches), count)

    sample, options = made_up_images(150).sample(), replace(OPTIONS, model=counted)
    whole = run_global(sample, options)
    assert (whole.verdict, len(seen)) == ("strong", 4 * 150)
    assert run_task(sample, sample.labels[0], options).verdict == "informative"
    for model in ("plain", "equivariant"):
        assert run_model(sample, sample.labels[0], options, model, 0).scores
    assert len(seen) == 4 * 150
    assert "flip-vertical" in run_diagnosis(sample, options, overall=whole).broken
    assert (len(seen), set(seen.values())) == (6 * 150, {1})


def test_random_quarter_turns_are_no_bias(tiny_model):
    rows = made_up_images(450).changed(lambda image: image + np.linspace(3, -3, 16)[:, None])
    assert run_global(rows.turned(seed=0).sample(), OPTIONS).verdict == "none"


def test_at_any_angle_the_nearest_of_eight_poses_stands_in():
    def lean(batches, count):
        return torch.cat([leans(images, (0,)) for images in batches])

    rows, options = made_up_images(450), replace(OPTIONS, group="so2", model=lean)
    sky = np.linspace(200, 50, 16)[:, None]
    rows = rows.changed(lambda image: (sky + 3 * image).clip(0, 255).astype(np.uint8))
    features = prepare(rows.sample(), options).rows.features
    elements = SO2.draw(450, Seed(0).on("cpu"))
    seen = features.under(SO2)(features.index, elements[:, None])[:, 0, 0].float()
    # The sky is up, so it should point where each element sends (0, 1), give or take 22.5°.
    errors = torch.cosine_similarity(seen, elements[:, :, 1]).clamp(-1, 1).acos().rad2deg()
    assert float(errors.mean()) == pytest.approx(22.5 / 2, abs=2)
    assert run_global(rows.sample(), options).p_value < 0.01
    assert run_global(at_any_angle(rows, "nearest", 0).sample(), options).p_value > 0.01


def test_the_trial_s_head_is_equivariant_or_learns_the_stored_pose(tiny_model):
    rows = made_up_images(300)
    up = np.arange(300) % 2
    images = [image[::-1] if label else image for image, label in zip(rows.data, up, strict=True)]
    sample = replace(rows, data=images, label=up).sample()
    options = replace(OPTIONS, group="d4")
    plain, equivariant = (
        run_model(sample, sample.labels[0], options, model, 0).scores
        for model in ("plain", "equivariant")
    )
    assert np.mean(plain["FF"]) > 0.9
    assert np.mean(equivariant["equivariant"]) < 0.7


@pytest.mark.parametrize("channels", [1, 2, 5])
def test_any_number_of_bands_and_any_side_is_read(tiny_model, channels):
    assert pretrained.embed(iter([torch.rand(3, channels, 9, 9)]), 3).shape == (3, 5, 16)


def embed_one():
    return pretrained.embed(iter([torch.zeros(1, 3, 8, 8)]), 1)


def test_a_model_that_the_hub_does_not_give_is_a_fault_of_the_set_up(hub, monkeypatch):
    monkeypatch.setattr(pretrained, "MODEL", "lab/gone")
    with pytest.raises(SetupError, match="Could not fetch lab/gone from the Hub"):
        embed_one()


def test_pickled_weights_are_not_loaded(tmp_path, monkeypatch):
    from safetensors.torch import load_file

    monkeypatch.setattr(pretrained, "MODEL", save_vision_model(tmp_path))
    torch.save(load_file(tmp_path / "model.safetensors"), tmp_path / "pytorch_model.bin")
    (tmp_path / "model.safetensors").unlink()
    with pytest.raises(SetupError, match="Could not fetch"):
        embed_one()


def test_without_the_extra_the_error_names_it(monkeypatch):
    monkeypatch.setattr(pretrained, "MODEL", "lab/never-loaded")
    monkeypatch.setattr(hub_models, "find_spec", lambda name: None)
    with pytest.raises(SetupError, match=r'pip install "\.\[pretrained\]"'):
        embed_one()
