import shutil

import pytest

from symaudit.tasks.tracking import store


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Making MLflow's database takes seconds."""
    home = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SYMAUDIT_HOME", str(home))
        with store.connection():
            return home / "mlflow.db"


@pytest.fixture
def client(empty_store, tmp_path, monkeypatch):
    (home := tmp_path / "home").mkdir()
    shutil.copy(empty_store, home)
    monkeypatch.setenv("SYMAUDIT_HOME", str(home))
    with store.connection() as client:
        return client
