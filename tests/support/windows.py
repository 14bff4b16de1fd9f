"""Stand-ins for what only Windows has."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace


def fake_registry(monkeypatch, long_paths):
    """`long_paths` is the value of LongPathsEnabled, or None where it was never set."""

    def query(key, name):
        if long_paths is None or (key, name) != (
            r"HKLM\SYSTEM\CurrentControlSet\Control\FileSystem",
            "LongPathsEnabled",
        ):
            raise FileNotFoundError
        return long_paths, 4

    registry = SimpleNamespace(
        HKEY_LOCAL_MACHINE="HKLM", OpenKey=lambda root, key: nullcontext(f"{root}\\{key}"), QueryValueEx=query
    )
    monkeypatch.setitem(sys.modules, "winreg", registry)
