"""Boots each kernel once, runs every scenario in it, and hands the tests its recordings."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PGTRACE = os.environ.get("PGTRACE", ROOT / "build" / "pgtrace")
KERNELS = os.environ.get("PGTRACE_LAB_KERNELS", "6.1").split()
FIGURES = bool(os.environ.get("PGTRACE_LAB_FIGURES"))


class Guest:
    def __init__(self, kernel, folder):
        self.kernel = kernel
        self.folder = folder

    def recording(self, name):
        log = (self.folder / f"{name}.log").read_text()
        assert int((self.folder / f"{name}.status").read_text()) == 0, log
        return self.folder / f"{name}.pgtrace"

    def analyse(self, command, *names):
        return json.loads(subprocess.check_output(
            [PGTRACE, command, "--format", "json", *map(self.recording, names)]))

    def report(self, name):
        return self.analyse("report", name)


def pytest_generate_tests(metafunc):
    """The test drivers are x86's, so only test_kernels.py applies to arm64."""
    if "guest" not in metafunc.fixturenames:
        return
    anywhere = metafunc.module.__name__.endswith("test_kernels")
    metafunc.parametrize("guest", [name for name in KERNELS if anywhere or name != "arm64"],
                         indirect=True)


def pytest_ignore_collect(collection_path):
    return True if collection_path.name == "test_figures.py" and not FIGURES else None


@pytest.fixture(scope="session")
def booted():
    return {}


@pytest.fixture
def guest(request, booted, tmp_path_factory):
    kernel = request.param
    if kernel not in booted:
        folder = tmp_path_factory.mktemp(f"linux-{kernel}")
        steps = [". /lab/scenarios", "any_machine"]
        if kernel != "arm64":
            steps += ["with_drivers"]
        # Most of these CPUs never exist, but pgtrace has to be ready for each.
        booted[kernel] = folder, subprocess.run(
            [ROOT / "tools" / "lab", "run", "-o", folder, "--append", "possible_cpus=300", kernel,
             "\n".join(steps)], text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    folder, result = booted[kernel]
    assert result.returncode == 0, result.stdout
    return Guest(kernel, folder)


@pytest.fixture
def exact_guest(tmp_path):
    """Linux 6.12 on a clock that counts instructions, after the small idle-exit plant."""
    subprocess.run([ROOT / "tools" / "lab", "run", "--exact", "-o", tmp_path, "6.12",
                    ". /lab/scenarios; start_server; load_idle_driver; small_exit_delay"],
                   check=True)
    return Guest("6.12", tmp_path)
