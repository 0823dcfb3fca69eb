"""A model on the rows of a dataset: what it sees, and what is said of it."""

import json

import nibabel
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from ase.build import bulk
from ase.calculators.emt import EMT
from PIL import Image

from benchmarks.small_models import each
from symaudit.symmetry import InputError
from symaudit.symmetry.audits.model.options import ModelOptions
from symaudit.tasks.loading import DataOptions, resolve
from symaudit.tasks.models.checking import check_model
from symaudit.tasks.models.finding import FoundModel
from symaudit.tasks.models.page import render_page
from symaudit.tasks.models.wording import summary

RNG = np.random.default_rng(0)


def reports(source, model, **options):
    data = DataOptions(**options)
    [target] = resolve(str(source), data)
    return list(check_model(FoundModel("mine:<b>", model), target, data, ModelOptions()))


def first_seen(source, key, count):
    seen = []
    [report] = reports(source, each(lambda row: seen.append(row[key]) or 0.5))
    return seen[:count], report


def test_clouds_are_not_thinned_or_centred(tmp_path):
    clouds = RNG.normal(size=(2, 2100, 3)) + 50
    pq.write_table(pa.table({"points": clouds.tolist()}), tmp_path / "train.parquet")
    assert np.array_equal(first_seen(tmp_path, "positions", 2)[0], clouds)


def test_images_are_not_reduced_and_a_label_that_does_not_fit_is_left_out(tmp_path):
    images = RNG.integers(0, 256, (6, 150, 200, 3), np.uint8)
    for number, image in enumerate(images):
        (folder := tmp_path / ("cat", "dog", "eel")[number // 2]).mkdir(exist_ok=True)
        Image.fromarray(image).save(folder / f"{number}.png")
    seen, report = first_seen(tmp_path, "image", 6)
    assert np.array_equal(seen, images)
    assert seen[0].dtype == np.uint8
    assert (report.result.stored, report.result.warnings[0].code) == (None, "not_scored")


def test_volumes_keep_their_grid(tmp_path):
    volumes = RNG.random((2, 9, 70, 8), np.float32)
    for number, volume in enumerate(volumes):
        nibabel.save(nibabel.Nifti1Image(volume, np.eye(4)), tmp_path / f"{number}.nii.gz")
    assert np.array_equal(first_seen(tmp_path, "volume", 2)[0], volumes)


def test_crystals_from_text_are_turned_with_their_cells(tmp_path):
    for number, element in enumerate(["Cu", "Al"]):
        bulk(element, "hcp", a=2.7).write(tmp_path / f"{number}.cif")
    [report] = reports(tmp_path, EMT())
    assert (report.result.group, report.result.verdict) == ("so3", "equivariant")
    assert [it.output for it in report.result.outputs] == ["forces", "energy", "stress"]


def test_logits_follow_the_declared_classes_though_one_was_never_drawn(tmp_path):
    features = {"label": {"_type": "ClassLabel", "names": ["zebra", "unseen", "ant"]}}
    table = pa.table({"image": [np.full((8, 8), n).tolist() for n in (0, 2)], "label": [0, 2]})
    declared = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(declared), tmp_path / "train.parquet")
    [report] = reports(tmp_path, each(lambda row: np.eye(3)[row["image"].max()]))
    assert (report.result.stored, report.result.verdict) == (1, "equivariant")


@pytest.fixture
def molecules(tmp_path):
    points = RNG.normal(size=(6, 4, 3)) + np.array([0, 0, 3])
    columns = {"positions": points.tolist(), "energy": points[:, 0, 2], "<i>gap": RNG.random(6)}
    pq.write_table(pa.table(columns | {"z": [[6] * 4] * 6}), tmp_path / "train.parquet")
    return tmp_path


def test_each_label_gets_a_report_that_says_the_cost_and_keeps_names_as_text(molecules):
    height = each(lambda row: row["positions"][0, 2])
    fitting, other = reports(molecules, height, labels=("energy", "<i>gap"))
    line, page = json.loads(fitting.to_json()), render_page(other)
    assert (line["verdict"], line["stored"], line["noise"]) == ("pose-dependent", 0, 0)
    assert "error on 'energy' goes from 0 to" in summary(fitting, {})
    assert "It relies on the stored poses" in summary(fitting, {})
    assert "worse than that label&#39;s mean" in page
    assert page.count("<svg") == 6
    assert line["worst"][0]["where"] in page
    assert "<i>" not in page
    assert "<b>" not in page


def test_forces_need_no_label_but_must_fit_one_that_was_asked_for(molecules):
    forces = each(lambda row: row["positions"] - row["positions"].mean(0))
    [report] = reports(molecules, forces)
    assert (report.result.kind, report.result.verdict) == ("atom-vector", "equivariant")
    with pytest.raises(InputError, match="has 12 numbers for a row"):
        reports(molecules, forces, labels=("energy",))
