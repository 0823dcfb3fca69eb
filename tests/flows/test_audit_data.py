"""`audit_data` reads rows as a notebook holds them, and needs no server and no file."""

import html
import re
import subprocess
import sys
from collections import namedtuple
from dataclasses import make_dataclass

import datasets
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import torch
from ase import Atoms
from ase.calculators.singlepoint import SinglePointCalculator
from PIL import Image

from benchmarks.rows import made_up_images, made_up_molecules
from symaudit.flows import Settings, audit_data
from symaudit.symmetry import InputError, RandomPose
from symaudit.tasks.loading import DataOptions, load, resolve
from symaudit.tasks.loading.in_memory.table import load_rows
from symaudit.tasks.publishing import publish
from symaudit.tasks.rendering import render_html
from symaudit.tasks.report import Report

MOLECULES = made_up_molecules(300)
COLUMNS = {
    "pos": [row.tolist() for row in MOLECULES.data],
    "z": [row.tolist() for row in MOLECULES.species],
    "energy": MOLECULES.label.tolist(),
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
PIXELS = [(100 + 20 * row).clip(0, 255).astype(np.uint8) for row in made_up_images(40).data]
CLASSES = [0, 1] * 20
QUICK = Settings(effort="quick", tests=["global", "shift"])


def read(data, **options):
    return load_rows(data, DataOptions(**{"rows": 50} | options), lambda _: None)


def atoms_of(row):
    atoms = Atoms(row["z"], row["pos"])
    atoms.calc = SinglePointCalculator(atoms, energy=row["energy"])
    return atoms


class Graph:
    def __init__(self, row):
        self.held = {name: torch.tensor(np.array(value)) for name, value in row.items()}
        self.held["pos"].requires_grad_()

    def to_dict(self):
        return self.held | {"edge_index": torch.zeros(2, 5, dtype=torch.long)}


class Indexed(torch.utils.data.Dataset):
    def __init__(self, item, count=300):
        self.item, self.count = item, count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.item(index)


def by_atom():
    return pd.DataFrame(
        (number, element, *point, row["energy"])
        for number, row in enumerate(ROWS)
        for element, point in zip(row["z"], row["pos"], strict=True)
    ).set_axis(["molecule_id", "atomic_number", "x", "y", "z", "energy"], axis=1)


HOLDERS = {
    "Dataset": lambda: datasets.Dataset.from_dict(COLUMNS),
    "formatted": lambda: datasets.Dataset.from_dict(COLUMNS).with_format("torch"),
    "reordered": lambda: datasets.Dataset.from_list(ROWS[::-1]).select(range(299, -1, -1)),
    "DataFrame": lambda: pd.DataFrame(COLUMNS, index=range(900, 600, -1)),
    "from Arrow": lambda: pa.table(COLUMNS).to_pandas(),
    "Atoms in a column": lambda: pd.DataFrame({"system": pd.Series(map(atoms_of, ROWS))}),
    "a row per atom": by_atom,
    "Atoms": lambda: list(map(atoms_of, ROWS)),
    "graphs": lambda: Indexed(lambda index: Graph(ROWS[index])),
    "named tuples": lambda: [namedtuple("Row", row)(**row) for row in ROWS],
    "columns": lambda: COLUMNS,
    "Series": lambda: dict(pd.DataFrame(COLUMNS, index=range(299, -1, -1)).items()),
    "an id as index": lambda: by_atom().set_index("molecule_id"),
    "a column named test": lambda: COLUMNS | {"test": [False] * 300},
    "dataclasses": lambda: [make_dataclass("Row", row)(**row) for row in ROWS],
    "Arrow": lambda: pa.table(COLUMNS),
    "generator": lambda: iter(ROWS),
    "stream": lambda: datasets.Dataset.from_dict(COLUMNS).to_iterable_dataset(),
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows.parquet"
    pd.DataFrame(COLUMNS).to_parquet(path)
    return str(path)


@pytest.mark.parametrize("holder", HOLDERS)
def test_every_holder_gives_the_sample_of_the_file(file, holder):
    options = DataOptions(rows=300 if holder in ("generator", "stream") else 50)
    expected = load(resolve(file, options)[0], options)
    loaded = read(HOLDERS[holder](), rows=options.rows)
    assert (loaded.rows_total, loaded.row_numbers) == (300, expected.row_numbers)
    assert loaded.sample.fingerprint == expected.sample.fingerprint
    assert np.array_equal(loaded.sample.labels[0].values, expected.sample.labels[0].values)


def test_pictures_are_the_same_however_they_are_held(tmp_path):
    paths = [str(tmp_path / f"{number}.png") for number in range(40)]
    for path, pixels in zip(paths, PIXELS, strict=True):
        Image.fromarray(pixels).save(path)
    features = datasets.Features(image=datasets.Image(), label=datasets.ClassLabel(names=[*"ab"]))
    of_paths = datasets.Dataset.from_dict({"image": paths, "label": CLASSES}, features)
    tensors = torch.tensor(np.array(PIXELS))[:, None] / 255, torch.tensor(CLASSES)
    for held in (
        of_paths,
        of_paths.with_transform(lambda batch: batch),
        Indexed(lambda index: (Image.open(paths[index]), CLASSES[index]), 40),
        torch.utils.data.TensorDataset(*tensors),
        [list(pair) for pair in zip(PIXELS, CLASSES, strict=True)],
    ):
        sample = read(held).sample
        assert np.allclose(sample.data.pixels[:, 0], np.array(PIXELS) / 255, atol=1e-6)
        assert sample.labels[0].values.tolist() == CLASSES
    assert read(of_paths).sample.labels[0].classes == ("a", "b")


def test_the_printed_call_fits_tuples():
    pairs = [(row, 2 * row) for row in MOLECULES.data[:20]]
    fields = read(pairs, labels=["label:atom-vector"]).turning
    positions, forces = RandomPose("so3", fields=fields)(pairs[0])
    assert np.allclose(2 * positions, forces)
    assert not np.allclose(positions, pairs[0][0])


def test_only_the_sample_is_read_and_an_endless_stream_is_cut():
    asked = []
    read(Indexed(lambda index: asked.append(index) or ROWS[index % 300], 10**9))
    assert len(set(asked)) == 51  # and the first, which shows what a row is
    endless = read(iter(lambda: ROWS[0], None))
    assert (endless.rows_used, endless.rows_total) == (50, None)
    assert [each.code for each in endless.warnings] == ["head_sample"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("owner/name", "give a path or a Hub id to `audit`"),
        (atoms_of(ROWS[0]), "one structure"),
        ((PIXELS, CLASSES), "each input with its label"),
        ([], "There are no rows"),
        (3, "no set of rows"),
        (torch.utils.data.DataLoader(ROWS), "give its .dataset"),
        ({"pos": COLUMNS["pos"], "z": [1]}, "one value per row"),
        (pd.DataFrame({"text": ["a"] * 20}), "the data has no"),
        ({"test": ROWS, "validation": ROWS}, "split 'train'"),
    ],
)
def test_what_cannot_be_read_gets_one_clear_error(data, message):
    with pytest.raises(InputError, match=f"(?i){message}"):
        audit_data(data)


@pytest.fixture(scope="module")
def report():
    dataset = datasets.Dataset.from_dict(COLUMNS)
    turned = dataset.select(range(150)).with_transform(RandomPose("so3", seed=0))
    splits = datasets.DatasetDict(train=dataset, test=turned)
    return audit_data(splits, settings=QUICK)


def test_a_transform_counts_and_a_test_split_is_compared(report):
    assert report.global_.verdict == "strong"
    assert [(each.against, each.verdict) for each in report.shift] == [("test", "shifted")]
    assert Report.from_json(report.to_json()) == report


def test_a_report_shows_as_its_page_and_prints_as_its_summary(report):
    [page] = re.fullmatch(
        r'<iframe [^>]* srcdoc="([^"]*)"></iframe>', report._repr_html_()
    ).groups()
    assert html.unescape(page) == render_html(report)
    assert str(report).startswith("data: Strong bias in how the molecules are oriented.\nTrain on")
    [call] = re.findall(
        r"audit_data\(data, settings=(.*)\)</span>", html.unescape(html.unescape(page))
    )
    assert eval(call) == QUICK.model_copy(update={"split": "train", "group": "so3"})
    with pytest.raises(InputError, match="in memory has no dataset card"):
        publish(report)


def test_it_loads_no_server_and_leaves_no_file(tmp_path):
    program = """
import sys
from ase.collections import g2
from symaudit.flows import Settings, audit_data
report = audit_data(list(g2), settings=Settings(effort="quick", tests=["global"]))
print(report.global_.verdict, *{"prefect", "mlflow"} & sys.modules.keys())
"""
    places = dict.fromkeys(("HOME", "TMPDIR"), str(tmp_path)) | {"SYMAUDIT_HOME": "home"}
    said = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, env=places, capture_output=True, text=True
    )
    assert (said.stdout, said.stderr, list(tmp_path.iterdir())) == ("strong\n", "", [])
