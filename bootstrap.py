"""Sets symaudit up in .venv, with nothing but Python 3.11 or newer, and runs it.

python bootstrap.py run                 audit the demo data
python bootstrap.py run SOURCE [...]    the same as `symaudit run SOURCE [...]`
python bootstrap.py test [...]          run the tests; the other arguments go to pytest
python bootstrap.py install             only install, with the tools for development
python bootstrap.py install --uv        the same but faster, with uv, which ignores pip's settings
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PROGRAMS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = PROGRAMS / "python"
# With "+cpu" in the version, no index and no local wheel can answer with a CUDA build.
CPU_TORCH = "torch==2.13.0+cpu"
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
# A test runs the advice's lines in torchvision. It stays out of site-packages, since its compiled
# part fits only one build of torch, and transformers fails beside one that does not import.
TORCHVISION, APART = "0.28.0", VENV / "apart"


def run_module(*arguments: str) -> bool:
    # It reports on stderr here, so that `run --json` prints the report alone.
    return subprocess.call([str(PYTHON), "-m", *arguments], cwd=ROOT, stdout=sys.stderr) == 0


def pip_install(*arguments: str) -> bool:
    return run_module("pip", "install", *arguments)


def uv_install(*arguments: str) -> bool:
    return pip_install("uv") and run_module(
        "uv", "pip", "install", "--python", str(PYTHON), *arguments
    )


def needs_cpu_torch() -> bool:
    """On Linux, plain `torch` is a CUDA build of several GB."""
    if sys.platform != "linux" or any(VENV.glob("lib/*/site-packages/torch-*.dist-info")):
        return False
    if not shutil.which("nvidia-smi"):
        return True
    return b"GPU" not in subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout


def install(requirement: str, with_uv: bool = False) -> None:
    """Install `requirement`, unless that was done for this very pyproject.toml and folder."""
    identity = (ROOT / "pyproject.toml").read_bytes() + f"{ROOT} {requirement}".encode()
    stamp = VENV / f"installed-{hashlib.sha256(identity).hexdigest()[:16]}"
    if stamp.exists():
        return
    print(f"Installing symaudit in {VENV}; the first time takes a few minutes.", file=sys.stderr)
    if not shutil.which("pip", path=PROGRAMS):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    # Like uv, leave it to Python to compile the few modules that get imported.
    lazily = ["--no-compile"] if with_uv else []
    if needs_cpu_torch() and not pip_install(
        *lazily, "--no-deps", "--retries", "0", "--index-url", CPU_INDEX, CPU_TORCH
    ):
        sys.exit(
            f"Could not install {CPU_TORCH} from {CPU_INDEX}. Check the network, or install any "
            f"torch>=2.4 with `{PYTHON} -m pip install`, then run this again."
        )
    # pip takes over where uv fails, as behind an index that only pip is told of.
    installed = with_uv and uv_install("--editable", requirement)
    if not installed and not pip_install("--editable", requirement):
        sys.exit("The installation failed; pip's last lines above give the cause.")
    for outdated in VENV.glob("installed-*"):
        if outdated.read_text() == requirement:
            outdated.unlink()
    stamp.write_text(requirement)


def install_for_tests(with_uv: bool = False) -> None:
    install(".[test]", with_uv)
    if any(APART.glob(f"torchvision-{TORCHVISION}*.dist-info")):
        return
    shutil.rmtree(APART, ignore_errors=True)
    where = ("--no-deps", "--no-compile", "--target", str(APART))
    if not pip_install(*where, f"torchvision=={TORCHVISION}"):
        sys.exit("Could not install torchvision for the tests; pip's last lines give the cause.")


def hand_over(*command: str) -> int:
    """Become `command` where the system allows it, so that it gets the signals sent to us."""
    if os.name == "posix":
        os.execv(command[0], command)
    return subprocess.call(command)


def main(verb: str = "", *arguments: str) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit(f"symaudit needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if verb == "run":
        install(".")
        command = ["run", *arguments] if arguments else ["demo"]
        return hand_over(str(PROGRAMS / "symaudit"), *command)
    if verb == "test":
        install_for_tests()
        os.chdir(ROOT)
        return hand_over(str(PROGRAMS / "pytest"), *arguments)
    if verb == "install":
        install_for_tests(with_uv="--uv" in arguments)
        return 0
    print(__doc__)
    return 0 if verb in ("-h", "--help") else 2


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
