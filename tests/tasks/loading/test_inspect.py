import json
import os
import subprocess
import sys

import pytest

from symaudit.flows.cli import main

from .writers import FORMATS, rows_of

PROGRAM = """
import sys
from symaudit.flows.cli import main
assert main(["inspect", *sys.argv[1:]]) == 0
assert not {"torch", "prefect", "mlflow"} & set(sys.modules)
"""


@pytest.fixture
def source(tmp_path):
    for split in ("train", "test"):
        FORMATS["atoms.csv"](tmp_path / f"{split}.csv", rows_of([3, 4, 5, 6]))
    (tmp_path / "notes.json").write_text("{}")
    return tmp_path


@pytest.fixture
def inspect(capsys, monkeypatch):
    """The command, in this process."""
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("symaudit.tasks.runtime.terminal.forward_warnings", lambda: None)

    def inspect(*arguments):
        assert main(["inspect", *map(str, arguments)]) == 0
        return capsys.readouterr().out

    return inspect


def test_one_line_of_json_without_torch_or_a_server(source):
    command = [sys.executable, "-c", PROGRAM, source, "--json", "--split", "test"]
    [line] = subprocess.run(command, capture_output=True, check=True).stdout.splitlines()
    expected = {
        "split": "test",
        "other_splits": ["train"],
        "files": ["test.csv"],
        "kind": "molecule",
        "columns": {"positions": "x,y,z", "species": "element"},
        "labels": ["label"],
        "unit": None,
        "rows_used": 4,
        "rows_skipped": 0,
        "points": [3, 6],
        "elements": ["C", "N", "O"],
    }
    found = json.loads(line)
    assert {name: found[name] for name in expected} == expected
    assert [guess["code"] for guess in found["guesses"]] == ["files_ignored"]


def test_in_words_each_choice_has_its_option(source, inspect):
    lines = [" ".join(line.split()) for line in inspect(source).splitlines()]
    assert "split train; --split also takes test" in lines
    assert "kind molecule, 3 to 6 atoms" in lines
    assert "species 'element', by its name and values; --column species=NAME" in lines
    assert "element = (3,) ['C', 'N', 'O']" in lines
    assert lines[-1].startswith("guess") and "--config PATH" in lines[-1]


CASES = {
    "tar_class_folders": {"rows_used": 150, "labels": ["label"]},
    "tar_one_xyz": {"rows_used": 200, "labels": ["energy"]},
    "tar_macos": {"rows_used": 150, "labels": ["cls"]},
    "tgz": {"rows_used": 150},
    "npy_coords_and_forces": {"rows_used": 200, "columns": {"positions": "coords"}},
    "npy_deepmd": {"rows_used": 200, "kind": "periodic", "labels": ["energy"]},
    "shapenet_part_previews": {"rows_used": 60, "kind": "point-cloud"},
    "pts_clouds": {"rows_used": 120, "kind": "point-cloud"},
    "json_ase_db": {"rows_used": 120, "kind": "molecule"},
    "json_mptrj": {"rows_used": 120, "unit": "mp_id"},
    "hdf5_linked_splits": {"rows_used": 160, "other_splits": ["test"]},
    "extxyz_small_molecule_in_box": {"guesses": []},
    "extxyz_upper_pbc": {"kind": "molecule"},
    "xyz_lammps_types": {"elements": []},
    "npz_volumes": {"rows_used": 60, "kind": "volume"},
    "pymatgen_class_as_label": {"labels": ["energy"]},
    "csv_pymatgen_dict": {"rows_used": 120},
    "pymatgen_disordered": {"rows_used": 120},
    "cif_dot_for_zero": {"rows_used": 120},
    "obj_materials": {"points": [48, 48]},
    "obj_negative_indices": {"points": [12, 12]},
    "../data/wild/aselmdb": {"rows_used": 342, "labels": ["energy"], "unit": "bulk_id"},
    "../data/wild/poscar": {"rows_used": 70, "kind": "periodic", "labels": ["target"]},
    "../data/wild/mmcif": {"rows_used": 13, "kind": "molecule"},
    "../data/wild/proteins": {"rows_used": 462, "unit": "sequence"},
}


@pytest.mark.parametrize("case", CASES)
def test_the_inputs_that_were_misread(shared_data, inspect, case):
    found = json.loads(inspect(shared_data.parent / "cases" / case, "--json"))
    assert {name: found[name] for name in CASES[case]} == CASES[case]
    assert found["rows_skipped"] == 0
