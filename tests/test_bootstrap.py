"""Which torch the set-up script asks pip for, when it uses uv, and that it installs only once."""

import importlib.util
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere torch has no CUDA build")


@pytest.fixture
def bootstrap(tmp_path, monkeypatch):
    """The script, with a venv whose pip only notes its arguments, and no nvidia-smi."""
    script = tmp_path / "bootstrap.py"
    script.write_bytes((Path(__file__).parents[1] / "bootstrap.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text("first")
    for name in ("python", "pip"):
        program(tmp_path / ".venv" / "bin" / name, 'echo "$@" >>calls')
    monkeypatch.setenv("PATH", str(tmp_path))
    spec = importlib.util.spec_from_file_location("bootstrap", script)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def program(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


def pip_calls(bootstrap):
    return (bootstrap.ROOT / "calls").read_text().splitlines()


@pytest.mark.parametrize(
    ("nvidia_smi", "cpu_build"),
    [(None, True), ("echo No devices were found", True), ("echo GPU 0: H100", False)],
)
def test_only_a_machine_with_a_gpu_gets_the_cuda_build(bootstrap, nvidia_smi, cpu_build):
    if nvidia_smi:
        program(bootstrap.ROOT / "nvidia-smi", nvidia_smi)
    bootstrap.install(".")
    *first, last = pip_calls(bootstrap)
    assert [call.endswith("+cpu") for call in first] == [True] * cpu_build
    assert last == "-m pip install --editable ."


def test_it_stops_if_the_cpu_build_cannot_be_had(bootstrap):
    program(bootstrap.PYTHON, 'echo "$@" >>calls; exit 1')
    with pytest.raises(SystemExit, match="Could not install torch"):
        bootstrap.install(".")
    assert len(pip_calls(bootstrap)) == 1


def test_uv_comes_after_the_cpu_build_and_only_if_asked_for(bootstrap):
    (bootstrap.APART / f"torchvision-{bootstrap.TORCHVISION}.dist-info").mkdir(parents=True)
    assert bootstrap.main("install") == 0
    assert len(pip_calls(bootstrap)) == 2
    (bootstrap.ROOT / "pyproject.toml").write_text("second")
    assert bootstrap.main("install", "--uv") == 0
    torch, *rest = pip_calls(bootstrap)[2:]
    assert torch.endswith("+cpu")
    assert rest == [
        "-m pip install uv",
        f"-m uv pip install --python {bootstrap.PYTHON} --editable .[test]",
    ]


def test_torchvision_for_the_tests_brings_no_torch_and_stays_apart(bootstrap):
    older = bootstrap.APART / "torchvision-0.1.dist-info"
    older.mkdir(parents=True)
    bootstrap.main("install")
    assert pip_calls(bootstrap)[-1] == (
        f"-m pip install --no-deps --no-compile --target {bootstrap.APART} "
        f"torchvision=={bootstrap.TORCHVISION}"
    )
    assert not older.exists()


@pytest.mark.parametrize("failing", ["-m pip install uv", "-m uv"])
def test_pip_takes_over_where_uv_fails(bootstrap, failing):
    program(bootstrap.PYTHON, f'echo "$@" >>calls; case "$*" in "{failing}"*) exit 1; esac')
    bootstrap.install(".", with_uv=True)
    assert pip_calls(bootstrap)[-1] == "-m pip install --editable ."


def test_it_installs_again_only_when_the_project_file_changes(bootstrap):
    program(bootstrap.ROOT / "nvidia-smi", "echo GPU 0")
    bootstrap.install(".")
    bootstrap.install(".")
    assert len(pip_calls(bootstrap)) == 1
    (bootstrap.ROOT / "pyproject.toml").write_text("second")
    bootstrap.install(".")
    assert len(pip_calls(bootstrap)) == 2
