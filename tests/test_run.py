"""run.py on made-up computers, with a made-up pip."""

import ast
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import pytest

import run
from tests.support.windows import fake_registry

PROJECT = Path(run.__file__).parent
WINDOWS = {"system": "Windows", "machine": "AMD64", "built_for": "win-amd64", "libc": ("", "")}
MAC = {"system": "Darwin", "machine": "arm64", "macos": "14.0", "libc": ("", "")}
OFFLINE = (
    "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError(...)'\n"
    "ERROR: No matching distribution found for hatchling\n"
)


@dataclass
class Computer:
    system: str = "Linux"
    machine: str = "x86_64"
    built_for: str = "linux-x86_64"
    libc: tuple = ("glibc", "2.28")
    macos: str = ""
    python: tuple = (3, 11, 0)
    bits: int = 64
    nvidia: str | None = None
    """What nvidia-smi prints, if there is one."""
    torch_error: str = ""
    project_error: str = ""
    installs: list = field(default_factory=list)

    def run(self, command, **_):
        if command[0] == "nvidia-smi":
            if self.nvidia is None:
                raise FileNotFoundError
            return subprocess.CompletedProcess(command, 0, self.nvidia, "")
        self.installs.append(" ".join(command[4:]))
        error = self.project_error if "-e" in command else self.torch_error
        return subprocess.CompletedProcess(command, int(bool(error)), None, error)


def make_environment(folder, with_pip):
    run.PYTHON.parent.mkdir(parents=True, exist_ok=True)
    run.PYTHON.touch()
    run.PYTHON.with_stem("pip").touch()


@pytest.fixture
def computer(monkeypatch, tmp_path):
    def make(*, long_paths=1, **traits):
        made, root = Computer(**traits), tmp_path / ("project" * 9)
        root.mkdir(exist_ok=True)
        for name in ("requirements.txt", "constraints.txt", "pyproject.toml"):
            shutil.copy(PROJECT / name, root)
        fake_registry(monkeypatch, long_paths)
        stand_ins = {
            "ROOT": root,
            "VENV": root / ".venv",
            "PYTHON": root / ".venv/bin/python",
            "venv": SimpleNamespace(create=make_environment),
            "subprocess": SimpleNamespace(**vars(subprocess) | {"run": made.run}),
            "sysconfig": SimpleNamespace(get_platform=lambda: made.built_for),
            "platform": SimpleNamespace(
                system=lambda: made.system,
                machine=lambda: made.machine,
                mac_ver=lambda: (made.macos, (), made.machine),
                libc_ver=lambda: made.libc,
            ),
            "sys": SimpleNamespace(
                version_info=made.python,
                maxsize=2 ** (made.bits - 1) - 1,
                platform="win32" if made.system == "Windows" else made.system.lower(),
                exit=sys.exit,
                stdout=sys.stdout,
                stderr=sys.stderr,
            ),
        }
        for name, stand_in in stand_ins.items():
            monkeypatch.setattr(run, name, stand_in)
        return made

    return make


@pytest.mark.parametrize("system", [{}, WINDOWS])
@pytest.mark.parametrize(
    ("nvidia", "build"),
    [
        (None, "cpu"),
        ("8.9, 581.29\n", "cu130"),
        ("7.5, 580.65.06\n", "cu130"),
        ("12.0, 591.44\n", "cu130"),
        ("6.1, 581.29\n12.0, 581.29\n", "cu130"),
        ("8.6, 576.02\n", "cu126"),
        ("6.1, 581.29\n", "cu126"),
        ("12.0, 576.02\n", "cpu"),
        ("8.6, 516.94\n", "cpu"),
        ("3.7, 470.256.02\n", "cpu"),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.\n", "cpu"),
    ],
)
def test_the_build_fits_the_card_and_its_driver(computer, capsys, system, nvidia, build):
    made = computer(nvidia=nvidia, **system)
    run.install(".")
    torch, project = made.installs
    assert f"--index-url {run.TORCH_INDEX}/{build} " in torch
    assert torch.endswith("torch==2.13.0" if build == "cpu" else f"torch==2.13.0+{build}")
    assert project == "-c constraints.txt -e ."
    assert ("updating the driver" in capsys.readouterr().out) == (nvidia is not None and build == "cpu")


def test_a_mac_takes_the_default_build_and_a_second_start_installs_nothing(computer):
    made = computer(**MAC)
    run.install(".")
    run.install(".")
    assert made.installs == ["-c constraints.txt -e ."]


@pytest.mark.parametrize("nvidia", [None, "8.9, 581.29\n"])
def test_the_default_index_alone_is_enough(computer, capsys, nvidia):
    made = computer(nvidia=nvidia, torch_error=OFFLINE, **WINDOWS)
    run.install(".")
    torch, project = made.installs
    assert "--retries 0 --timeout 15" in torch
    assert "index" not in project
    shown = capsys.readouterr()
    assert ("may not use your GPU" in shown.out) == bool(nvidia)


@pytest.mark.parametrize(
    ("traits", "advice"),
    [
        ({"python": (3, 10, 9)}, "3.11 to 3.14"),
        ({"python": (3, 15, 0)}, "3.11 to 3.14"),
        (WINDOWS | {"bits": 32, "built_for": "win32"}, "32-bit"),
        (WINDOWS | {"machine": "ARM64", "built_for": "win-arm64"}, "ARM64 Python"),
        (MAC | {"machine": "x86_64"}, "Intel Macs"),
        (MAC | {"macos": "13.7.1"}, "Update macOS"),
        ({"libc": ("glibc", "2.17")}, "glibc 2.28"),
        ({"libc": ("", "")}, "glibc 2.28"),
        ({"machine": "ppc64le"}, "x86-64 or ARM64"),
        (WINDOWS | {"long_paths": 0}, "too long for Windows"),
        (WINDOWS | {"long_paths": None}, "too long for Windows"),
    ],
)
def test_a_computer_that_cannot_take_it_is_told_at_once(computer, traits, advice):
    made = computer(**traits)
    with pytest.raises(SystemExit, match=advice):
        run.install(".")
    assert made.installs == []
    assert not run.VENV.exists()


@pytest.mark.parametrize(
    "traits",
    [WINDOWS | {"machine": "ARM64"}, MAC | {"macos": "26.1"}, {"machine": "aarch64"}, {"python": (3, 14, 2)}],
)
def test_the_other_supported_computers_are_let_through(computer, traits):
    computer(**traits)
    assert run.why_unsupported() is None


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        (OFFLINE, "network connection"),
        (OFFLINE + "SSLError(SSLCertVerificationError(1, '[SSL: CERTIFICATE_VERIFY_FAILED]", "certificate"),
        (OFFLINE + "ERROR: OSError: [Errno 28] No space left on device", "disk is full"),
        ("ERROR: OSError: [WinError 206] The filename or extension is too long", "too long for Windows"),
        ("ERROR: OSError: [WinError 5] Access is denied: 'c10.dll'", "in use or read-only"),
        ("Failed to establish a new connection: [Errno 13] Permission denied')", "network connection"),
        ("ERROR: No matching distribution found for scipy==1.17.1", "no build for this Python"),
        ("ERROR: Something new", "pip's message is above"),
    ],
)
def test_each_failure_has_its_own_advice_and_is_tried_again(computer, capsys, error, advice):
    made = computer(project_error=error)
    with pytest.raises(SystemExit, match=advice):
        run.install(".")
    assert error in capsys.readouterr().err
    made.project_error = ""
    run.install(".")
    assert len(made.installs) == 4


def test_a_full_disk_is_no_reason_to_try_another_build(computer):
    made = computer(torch_error="OSError: [Errno 28] No space left on device")
    with pytest.raises(SystemExit, match="disk is full"):
        run.install(".")
    assert len(made.installs) == 1


def test_an_environment_left_without_pip_is_made_again(computer):
    computer()

    def fail(folder, with_pip):
        run.PYTHON.parent.mkdir(parents=True)
        run.PYTHON.touch()
        raise subprocess.CalledProcessError(1, "ensurepip")

    run.venv.create = fail
    with pytest.raises(SystemExit, match="python3-venv"):
        run.install(".")
    run.venv.create = make_environment
    run.install(".")
    assert run.PYTHON.with_stem("pip").exists()


def test_it_is_written_for_the_pinned_torch():
    assert f"torch=={run.TORCH}" in (PROJECT / "constraints.txt").read_text().split()
    longest = max(len(str(file)) for file in metadata.files("torch"))
    assert run.LONGEST_ROOT + len("/.venv/Lib/site-packages/") + longest + len("130") <= 259


def test_an_old_python_can_read_it():
    tree = ast.parse((PROJECT / "run.py").read_text(), feature_version=(3, 7))
    assert tree.body[1].module == "__future__"
