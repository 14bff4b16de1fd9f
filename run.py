"""Install Second Marker into .venv, then open the dashboard. `python run.py test` runs the tests instead."""

from __future__ import annotations  # An old Python must get as far as the message that says so.

import hashlib
import os
import platform
import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")

# Which builds exist, and for which computers, depends on the version. Review all of it with constraints.txt.
TORCH = "2.13.0"
TORCH_INDEX = "https://download.pytorch.org/whl"
# Windows allows a path 259 characters, and one of PyTorch's licence files takes nearly 200.
LONGEST_ROOT = 60

USE_A_SERVER = (
    "Or install it on another computer, and use it from this one's browser: see docs/reference/team.md."
)
SHORTEN_PATH = (
    f"The path of {ROOT} is too long for Windows. Move the folder to a short one, such as C:\\second-marker, "
    "or ask your IT staff to enable long paths."
)
# What pip says, and what to do about it. The first match counts.
LOCAL_FAULTS = {
    r"No space left|quota exceeded|WinError 112\]": (
        "The disk is full. Make room for 10 GB, both here and in the folder for temporary files."
    ),
    r"WinError 206\]|Long Path support": SHORTEN_PATH,
    r"Permission denied: |Read-only file system|WinError (5|32)\]": (
        f"A file in {VENV} is in use or read-only. Close Second Marker, or move it to a folder of your own."
    ),
}
REMOTE_FAULTS = {
    r"CERTIFICATE_VERIFY_FAILED": (
        "This computer does not trust the network's certificate. Ask your IT staff to set PIP_CERT."
    ),
    r"Connection|Proxy|timed out": (
        "The packages could not be downloaded. Check the network connection, and any proxy that it needs."
    ),
    r"No matching distribution|ResolutionImpossible|Failed building wheel": (
        "A package has no build for this Python, or your package index lacks it. "
        "Delete the .venv folder and use Python 3.11, which was tested."
    ),
}


def why_unsupported() -> str | None:
    """What keeps the pinned PyTorch off this computer, and what to do. None if nothing does."""
    system, machine = platform.system(), platform.machine()
    if not (3, 11) <= sys.version_info[:2] <= (3, 14):
        return "this version of Python. Install one from 3.11 to 3.14 from python.org, and run this with it."
    if sys.maxsize < 2**32:
        return "a 32-bit Python. Install the 64-bit one from python.org, and run this with it."
    if system == "Windows":
        if sysconfig.get_platform() != "win-arm64":
            return None
        return (
            "the ARM64 Python of Windows. Install the one that python.org calls 64-bit, which Windows 11 "
            f"runs on ARM too, and run this with it. {USE_A_SERVER}"
        )
    if system == "Darwin":
        if machine != "arm64":
            return (
                f"Intel Macs. If this Mac has an Apple chip, use the Python from python.org. {USE_A_SERVER}"
            )
        if int(platform.mac_ver()[0].split(".")[0]) < 14:
            return f"macOS before version 14 (Sonoma). Update macOS. {USE_A_SERVER}"
        return None
    library, version = platform.libc_ver()
    is_recent = library == "glibc" and [int(part) for part in version.split(".")[:2]] >= [2, 28]
    if machine not in ("x86_64", "aarch64") or not is_recent:
        return f"this system. Use Linux with glibc 2.28 or newer, on x86-64 or ARM64. {USE_A_SERVER}"
    return None


def is_path_too_long() -> bool:
    if sys.platform == "win32" and len(str(ROOT)) > LONGEST_ROOT:
        import winreg

        try:
            with winreg.OpenKey(
                winreg.HKEY_LOCAL_MACHINE, r"SYSTEM\CurrentControlSet\Control\FileSystem"
            ) as key:
                return not winreg.QueryValueEx(key, "LongPathsEnabled")[0]
        except OSError:
            return True
    return False


def torch_build() -> str:
    """The newest CUDA build that both the NVIDIA driver and the best card support, or else "cpu"."""
    query = ["nvidia-smi", "--query-gpu=compute_cap,driver_version", "--format=csv,noheader"]
    try:
        listed = subprocess.run(query, capture_output=True, text=True, errors="replace", timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return "cpu"
    cards = [(float(card), int(driver)) for card, driver in re.findall(r"(\d+\.\d), (\d+)", listed)]
    capability, driver = max(cards, default=(0, 0))
    if driver >= 580 and capability >= 7.5:
        return "cu130"
    if driver >= 525 and 5 <= capability < 10:
        return "cu126"
    print(
        "The NVIDIA card or its driver is too old, or not working, so the processor will be used. "
        "After updating the driver, delete the .venv folder and run this again."
    )
    return "cpu"


def pip_install(*arguments: str, faults: dict[str, str]) -> bool:
    """Whether it worked. One of the `faults` ends the program with its advice."""
    command = [str(PYTHON), "-m", "pip", "install", *arguments]
    sys.stdout.flush()
    done = subprocess.run(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, errors="replace")
    print(done.stderr, end="", file=sys.stderr)
    for pattern, advice in faults.items():
        if done.returncode and re.search(pattern, done.stderr, re.IGNORECASE):
            sys.exit(f"Installing failed. {advice} Then run this again.")
    return not done.returncode


def install_torch() -> None:
    """The default index has one build a system: with no CUDA on Windows, and gigabytes of it on Linux."""
    build = torch_build()
    # With no card to serve, any build that is already installed will do.
    wanted = f"torch=={TORCH}" if build == "cpu" else f"torch=={TORCH}+{build}"
    source = ["--index-url", f"{TORCH_INDEX}/{build}", "--retries", "0", "--timeout", "15"]
    if not pip_install("--no-deps", *source, wanted, faults=LOCAL_FAULTS):
        print("PyTorch's own site did not supply it, which is no obstacle. Taking the default build.")
        if build != "cpu":
            print(f"That may not use your GPU. If so, delete .venv and run this where {TORCH_INDEX} is open.")


def install(target: str) -> None:
    """Skips pip when nothing has changed, so that later starts are quick and need no network."""
    lists = b"".join(
        (ROOT / n).read_bytes() for n in ("requirements.txt", "constraints.txt", "pyproject.toml")
    )
    stamp = VENV / f"installed-{hashlib.sha256(lists + os.fsencode(ROOT / target)).hexdigest()[:16]}"
    if stamp.exists():
        return
    reason = why_unsupported()
    if reason:
        sys.exit(f"Second Marker cannot run on {reason}")
    if is_path_too_long():
        sys.exit(SHORTEN_PATH)
    print("Installing Second Marker. The first time takes a few minutes.")
    try:
        # Pip comes last, so an environment without it was left half made.
        if not PYTHON.with_stem("pip").exists():
            venv.create(VENV, with_pip=True)
    except OSError as error:
        sys.exit(f"{VENV} could not be made: {error.strerror}. Move Second Marker to a folder of your own.")
    except subprocess.CalledProcessError:
        sys.exit("This Python could not set up pip. On Debian or Ubuntu, install python3-venv and try again.")
    if platform.system() != "Darwin":
        install_torch()
    if not pip_install("-c", "constraints.txt", "-e", target, faults=LOCAL_FAULTS | REMOTE_FAULTS):
        sys.exit("Installing failed; pip's message is above. Delete the .venv folder and run this again.")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install(".[dev]")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install(".")
    return subprocess.call([PYTHON, "-m", "grading", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
