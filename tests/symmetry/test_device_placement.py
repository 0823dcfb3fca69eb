"""Without a GPU: every test runs on a pretended one, which refuses what CUDA would refuse.

It finds tensors on the wrong device, and steps that no graph could hold.
"""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.rows import made_up_images, made_up_molecules
from benchmarks.volumes import organ
from symaudit.symmetry.audits.diagnosis.search import run_diagnosis
from symaudit.symmetry.audits.figures import figure_data
from symaudit.symmetry.audits.global_ import run_global
from symaudit.symmetry.audits.local import run_local
from symaudit.symmetry.audits.odd import search as odd_rows
from symaudit.symmetry.audits.task import run_task
from symaudit.symmetry.kinds.clouds.data import Clouds
from symaudit.symmetry.kinds.volumes.data import Volumes
from symaudit.symmetry.learning import devices
from symaudit.symmetry.options import Options
from symaudit.symmetry.sample import Label, Sample
from symaudit.symmetry.trial.fitting import run_model
from tests.symmetry.pretended_gpu import GPU, pretending


@pytest.fixture
def pretended_gpu(monkeypatch):
    # A few steps of training, the last ones captured, meet every tensor that a thousand would.
    monkeypatch.setattr("symaudit.symmetry.learning.learner.Recipe.steps", lambda *_: 5)
    monkeypatch.setattr("symaudit.symmetry.trial.fitting._MAX_EPOCHS", 1)
    monkeypatch.setattr("symaudit.symmetry.stats.pvalues._MAX_RESAMPLES", 64)
    monkeypatch.setattr("symaudit.symmetry.audits.measures.moments._MAX_DRAWS", 7)
    with pretending(monkeypatch):
        yield
    assert devices.graph_use.failure is None


def sample_of(kind):
    if kind == "volume":
        rng = np.random.default_rng(0)
        # Oblong, and centred half a voxel off the middle.
        scans = [organ(rng, (11, 11, 13)) for _ in range(64)]
        scans = [np.pad(scan + np.flip(scan), [(1, 0), (0, 0), (0, 0)], "edge") for scan in scans]
        return Sample(Volumes.from_rows(scans), (Label.from_rows("y", "scalar", rng.random(64)),))
    if kind == "image":
        return made_up_images(64).sample()
    rows = (
        made_up_molecules(64) if kind != "frames" else made_up_molecules(1).copied(64, 0.03, 0)[0]
    )
    sample = rows.sample()
    if kind == "cloud":
        return replace(sample, data=Clouds.from_rows(rows.data))
    if kind == "periodic":
        data = Clouds.from_rows(rows.data, species=rows.species, cell=12 * np.eye(3))
        return replace(sample, data=data, labels=(Label.from_rows("f", "atom-vector", rows.data),))
    tensors = Label.from_rows("t", "tensor", [points[:3] for points in rows.data])
    return replace(sample, labels=(tensors,))


@pytest.mark.parametrize(
    ("kind", "group"),
    [
        ("molecule", "so3"),
        ("molecule", "permutation"),
        ("frames", "mirror-x"),
        ("cloud", "so2-z"),
        ("periodic", "o3"),
        ("image", "d4"),
        ("image", "o2"),
        ("volume", "cube"),
    ],
)
def test_nothing_is_on_the_wrong_device(kind, group, pretended_gpu):
    sample, options = sample_of(kind), Options(group=group, effort="quick")
    found = run_global(sample, replace(options, ordered=True, origin="stored"))
    assert found.device == "cuda (pretended)"
    assert devices.graph_use.replays
    assert figure_data(sample, options, found, list(range(len(sample)))).most
    assert run_local(sample, options)
    assert run_task(sample, sample.labels[0], options).t
    if group != "permutation":
        for model in ("augmented", "equivariant"):
            assert run_model(sample, sample.labels[0], options, model, 0).scores
    if group in ("so3", "d4"):
        assert run_global(sample, replace(options, protocol="paper")).rows.index
        assert run_diagnosis(sample, options).tests


@pytest.mark.parametrize(("kind", "group"), [("periodic", "so2-z"), ("image", "d4")])
def test_odd_rows_are_on_the_right_device(kind, group, pretended_gpu, monkeypatch):
    # Every row is listed and searched, however poor the scorer.
    monkeypatch.setattr(odd_rows, "_MOST", -1)
    monkeypatch.setattr(odd_rows, "_LEAST_REACH", 0)
    monkeypatch.setattr(odd_rows, "LIKELY", -1)
    monkeypatch.setattr(odd_rows, "_MAYBE_SLANTED", 0)
    sample = sample_of(kind)
    found = odd_rows.find_odd_rows(sample, Options(group=group, effort="quick"), range(len(sample)))
    assert len(found.listed) == len(sample)


@pytest.mark.parametrize("group", ["c4", "so2"])
def test_nor_are_the_features_of_photos(group, pretended_gpu):
    def model(batches, count):
        return torch.cat([images[:, :, ::8, ::8].flatten(2) for images in batches])

    sample = made_up_images(64, side=70).sample()
    options = Options(group=group, effort="quick", scorer="pretrained", model=model)
    assert run_global(sample, options).rows.index
    assert run_local(sample, replace(options, scorer="default"))
    assert run_task(sample, sample.labels[0], options).t
    assert run_model(sample, sample.labels[0], options, "equivariant", 0).scores


@pytest.mark.parametrize(
    "fault",
    [
        lambda there: there + torch.ones(3),
        lambda there: there[1:].numpy(),
        lambda there: torch.ones(3)[there.long()],
        lambda there: torch.rand(3, device=there.device, generator=torch.Generator()),
    ],
)
def test_the_pretence_catches_a_fault(fault, pretended_gpu):
    with pytest.raises(AssertionError):
        fault(torch.ones(3).to(GPU))
