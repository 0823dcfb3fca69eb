"""What --model may name, and what is never loaded."""

import json
import sys

import numpy as np
import pytest
import torch
from ase.calculators.emt import EMT

from symaudit.symmetry import InputError, model_test
from symaudit.tasks.models.finding import find_model

from ...tiny_models import save_classifier, save_vision_model, serve_models

IMAGES = list(np.random.default_rng(0).integers(0, 256, (4, 12, 20), np.uint8))
OWN_CODE = """
from ase.calculators.emt import EMT
print("loading")
calculator = EMT()
def make(cutoff=3): return EMT()
def energy(rows):
    import yaml
    return [yaml.ENERGY for _ in rows]
def broken(): raise OSError("no weights")
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "mine.py").write_text(OWN_CODE)
    (tmp_path / "yaml.py").write_text("ENERGY = 7.0")
    (tmp_path / "script.py").write_text("import not_installed_anywhere")
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "name", ["ase.calculators.emt:EMT", "mine:calculator", "mine:make", "./mine.py:make"]
)
def test_a_calculator_its_class_or_its_factory(project, name, capsys):
    assert isinstance(find_model(name, None).model, EMT)
    assert capsys.readouterr().out == ""


def test_the_users_modules_and_ours_may_share_a_name(project):
    import yaml

    found = find_model("mine:energy", None)
    with found.running():
        assert found.model([{}]) == [7.0]
    assert sys.modules["yaml"] is yaml
    assert str(project) not in sys.path


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("mine:energi", "Did you mean 'energy'"),
        ("theirs:energy", "no module 'theirs'"),
        ("script:energy", "Importing script failed: ModuleNotFoundError"),
        ("mine:broken", r"Calling broken\(\) failed: OSError: no weights"),
        ("mine:", "not of the form"),
        ("mine.py", "names no model"),
    ],
)
def test_one_clear_error(project, name, told):
    with pytest.raises(InputError, match=told):
        find_model(name, None)


@pytest.fixture
def repo(hub, monkeypatch):
    serve_models(monkeypatch)
    return save_classifier(hub.root / "lab" / "net", ["tabby, tabby cat", "Hot_Dog", "boat"])


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def test_a_classifier_from_the_hub_is_matched_to_the_labels_by_name(repo):
    found = find_model("lab/net", "cpu")
    best = [int(each.argmax()) for each in found.model([{"image": it} for it in IMAGES])]
    labels = [("tabby cat", "hot dog", "Boat")[place] for place in best]
    result = model_test(found.model, IMAGES, labels)
    assert (result.verdict, result.stored, result.noise) == ("pose-dependent", 1, 0)
    assert len(found.revision) == 40
    assert model_test(found.model, IMAGES, ["car", "bus", "boat", "car"]).stored is None


def test_shards_in_a_folder_and_images_of_any_type(tmp_path):
    folder = save_classifier(tmp_path / "net [1]", ["a", "b"], max_shard_size="2kB")
    image = IMAGES[0]
    forms = [image, image / 255, np.stack([image] * 3), image.astype(np.uint16) * 257]
    first, *others = find_model(str(folder), "cpu").model([{"image": it} for it in forms])
    assert all(torch.allclose(first, other, atol=1e-5) for other in others)


@pytest.mark.parametrize("through_an_index", [False, True])
def test_pickled_weights_are_not_even_downloaded(hub, repo, through_an_index):
    (repo / "model.safetensors").unlink()
    torch.save({}, repo / "pytorch_model.bin")
    if through_an_index:
        index = {"weight_map": {"classifier.bias": "pytorch_model.bin"}}
        (repo / "model.safetensors.index.json").write_text(json.dumps(index))
    for name in ("lab/net", str(repo)):
        with pytest.raises(InputError, match="no weights in safetensors"):
            find_model(name, "cpu")
    assert not [entry for entry in hub.log if ".bin" in entry.path]


@pytest.mark.parametrize("file", ["config.json", "preprocessor_config.json"])
def test_a_models_own_code_is_not_even_downloaded(hub, repo, file):
    (repo / "net.py").write_text("raise SystemExit('it ran')")
    edit(repo / file, auto_map={"AutoModelForImageClassification": "net.Net"})
    with pytest.raises(InputError, match="code of its own"):
        find_model("lab/net", "cpu")
    assert not [entry for entry in hub.log if ".py" in entry.path]


def test_no_setting_leads_to_other_weights_or_kernels(hub, repo):
    edit(repo / "config.json", transformers_weights="x.bin", attn_implementation="lab/kernel")
    assert find_model("lab/net", "cpu").model.classes[2] == "boat"
    assert not [entry for entry in hub.log if "kernel" in entry.path or ".bin" in entry.path]


def test_a_missing_model_and_one_without_a_head_are_refused(hub, repo):
    save_vision_model(hub.root / "lab" / "backbone")
    with pytest.raises(InputError, match="lacks weights such as classifier"):
        find_model("lab/backbone", "cpu")
    with pytest.raises(InputError, match="has no model lab/gone"):
        find_model("lab/gone", "cpu")
