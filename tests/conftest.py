"""Keeps the tests away from the user's state and from the real Hub, and finds ../shared."""

import atexit
import gc
import os
import random
import shutil
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest

from .hub import HubStub

SHARED = Path(__file__).resolve().parents[2] / "shared"
_KEPT_FROM_THE_HUB = {
    "runtime.hub": "_account",
    "loading.containers.hub": "list_tree",
    "loading.sources.card": "_remote_text",
}


def _spare_port():
    """A port below the range that the system hands out, so it stays free between two tests."""
    while True:
        port = random.SystemRandom().randrange(20_000, 30_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


# The Hub clients read their endpoint once, on import, so every stand-in Hub uses this port.
HUB_PORT = _spare_port()


def _isolate():
    scratch = Path(tempfile.mkdtemp(prefix="symaudit-tests-"))
    atexit.register(shutil.rmtree, scratch, ignore_errors=True)
    for name in list(os.environ):
        if name.startswith(("PREFECT_", "MLFLOW_", "SYMAUDIT_", "HF_TOKEN", "HF_DATASETS_")):
            del os.environ[name]
    os.environ.pop("HF_HUB_CACHE", None)
    os.environ.update(
        SYMAUDIT_HOME=str(scratch / "symaudit"),
        PREFECT_HOME=str(scratch / "prefect"),
        HF_HOME=str(scratch / "huggingface"),
        HF_ENDPOINT=f"http://127.0.0.1:{HUB_PORT}",
        HF_HUB_DISABLE_XET="1",
        HF_HUB_DISABLE_TELEMETRY="1",
        HF_UPDATE_DOWNLOAD_COUNTS="0",
        DO_NOT_TRACK="true",
        GOMP_SPINCOUNT="2000",
    )


# On import: pytest may load a conftest.py further down, and with it the clients, before any hook.
_isolate()


def pytest_collection_finish():
    """The libraries are millions of objects, which every full collection would walk."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real datasets."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real datasets in ../shared/data")
    return SHARED / "data"


@pytest.fixture
def hub(tmp_path_factory, monkeypatch):
    """An empty stand-in Hub: each folder `hub.root/owner/name` becomes a dataset.

    This process and its children reach it with the owner's write token. Set HF_TOKEN to
    "stub-read" to be a visitor.
    """
    from huggingface_hub import constants

    with HubStub(tmp_path_factory.mktemp("hub"), HUB_PORT) as stub:
        assert stub.url == constants.ENDPOINT, "the client would reach the real Hub"
        for name, value in stub.env().items():
            monkeypatch.setenv(name, value)
        yield stub
    if client := sys.modules.get("huggingface_hub"):
        client.close_session()
        client.HfFileSystem.clear_instance_cache()
    for module, cached in _KEPT_FROM_THE_HUB.items():
        if loaded := sys.modules.get(f"symaudit.tasks.{module}"):
            getattr(loaded, cached).cache_clear()
    shutil.rmtree(Path(os.environ["HF_HOME"], "hub"), ignore_errors=True)


@pytest.fixture
def page():
    """A tab of Chromium, 1280 by 800 pixels, that reaches nothing but loopback."""
    from playwright.sync_api import expect, sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=[only_loopback])
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        yield page
