"""Several configs and splits in one command."""

import zipfile

import pytest

from symaudit.symmetry.errors import InputError
from symaudit.tasks.loading import DataOptions, load, resolve

ROWS = 'pos,z\n"[[0,0,0],[1,0,0]]","[1,1]"\n'
XYZ = "2\n\nH 0 0 0\nH 1 0 0\n"


def write(folder, **configs):
    card = "".join(f"- config_name: {name}\n  data_dir: {name}\n" for name in configs)
    (folder / "README.md").write_text(f"---\nconfigs:\n{card}---\n")
    for name, splits in configs.items():
        (folder / name).mkdir()
        for split in splits.split():
            (folder / name / f"{split}.csv").write_text("text\nhi\n" if name == "notes" else ROWS)
    return folder


@pytest.fixture
def lab(tmp_path):
    return write(tmp_path, default="train validation test", big="train", notes="train")


def chosen(source, thrifty=False, **options):
    targets = resolve(str(source), DataOptions(**options), thrifty=thrifty)
    return " ".join(f"{target.config}/{target.split}" for target in targets)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"split": ["test", "train"]}, "default/test default/train"),
        ({"split": ["val", "validation"]}, "default/validation"),
        ({"split": "ALL"}, "default/train default/validation default/test"),
        ({"config": ["big", "default"]}, "big/train default/train"),
        ({"config": "all"}, "default/train big/train"),
        ({"config": "all", "split": "test"}, "default/test"),
        ({"config": "all", "split": ["train", "test"]}, "default/train default/test big/train"),
        ({"config": "big", "split": ["train", "all"]}, "big/train"),
    ],
)
def test_names_repeat_and_take_all(lab, options, expected):
    assert chosen(lab, **options) == expected


def test_all_says_what_it_leaves_out(lab, caplog):
    chosen(lab, config="all", split=["train", "test"])
    assert "has no split test in big" in caplog.text
    assert "Leaving out the config notes" in caplog.text


def test_a_damaged_split_does_not_hide_the_others_of_its_config(lab):
    (lab / "default" / "train.csv").write_bytes(b"\xff\xfe\x00")
    assert chosen(lab, config="all", split="all").count("default/") == 3


def test_a_misspelt_name_stops_a_run_but_not_a_pass(lab):
    with pytest.raises(InputError, match="tset"):
        chosen(lab, split=["train", "tset"])
    assert chosen(lab, thrifty=True, split=["train", "tset"]) == "default/train"


def test_a_config_that_is_named_all_stays_that_config(tmp_path, caplog):
    assert chosen(write(tmp_path, all="train", part="train"), config="all") == "all/train"
    assert "has a config named all" in caplog.text


def test_all_goes_past_the_first_few_configs_but_has_a_limit(tmp_path, monkeypatch):
    write(tmp_path, **{f"c{number}": "train" for number in range(10)})
    assert (chosen(tmp_path).count("/"), chosen(tmp_path, config="all").count("/")) == (8, 10)
    monkeypatch.setattr("symaudit.tasks.loading.choosing.MAX_SPLITS", 9)
    with pytest.raises(InputError, match="audits up to 9; name some"):
        chosen(tmp_path, config="all")


@pytest.mark.parametrize("splits", [("train", "test"), ("validation", "test")])
def test_all_finds_the_splits_within_an_archive(tmp_path, splits):
    with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
        for count, split in enumerate(splits, 1):
            archive.writestr(f"{split}/rows.xyz", XYZ * count)
    options = DataOptions(split="all")
    found = {each.split: load(each, options).rows_used for each in resolve(str(tmp_path), options)}
    assert found == {splits[0]: 1, splits[1]: 2}
    assert [each.other_splits for each in resolve(str(tmp_path), options)] == [(), ()]
