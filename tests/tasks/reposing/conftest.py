from itertools import count

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from symaudit.symmetry.errors import InputError
from symaudit.tasks.loading import DataOptions, load, resolve
from symaudit.tasks.reposing import Order, write_copy


class Written:
    def __init__(self, folder, copy):
        self.folder, self.notes = folder, " ".join(copy.notes)
        self.card = (folder / "README.md").read_text()

    @property
    def table(self):
        return pa.concat_tables(map(pq.read_table, sorted(self.folder.rglob("*.parquet"))))

    @property
    def rows(self):
        return self.table.to_pylist()

    def dataset(self, config=None):
        from datasets import load_dataset

        return load_dataset(str(self.folder), config, cache_dir=str(self.folder.parent / "cache"))

    def loaded(self, **options):
        return loaded(self.folder, **options)


def loaded(source, **options):
    options = DataOptions(**options)
    return load(resolve(str(source), options)[0], options)


@pytest.fixture
def read():
    return loaded


@pytest.fixture
def repose(tmp_path_factory):
    home, numbers = tmp_path_factory.mktemp("copies"), count()

    def repose(source, group=None, drop=(), budget=None, out=None, **options):
        out = out or home / str(next(numbers))
        order = Order(str(source), DataOptions(**options), group, drop, budget)
        return Written(out, write_copy(order, out))

    repose.home = home
    return repose


@pytest.fixture
def refusal(repose):
    """The one line with which a copy is refused. Nothing may have been written."""

    def refusal(source, **options):
        before = set(repose.home.iterdir())
        with pytest.raises(InputError) as caught:
            repose(source, **options)
        assert "\n" not in str(caught.value)
        assert set(repose.home.iterdir()) == before
        return str(caught.value)

    return refusal


@pytest.fixture
def parquet(tmp_path):
    def parquet(columns, path="data.parquet", **settings):
        (path := tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        pq.write_table(pa.table(columns), path, **settings)
        return path

    return parquet
