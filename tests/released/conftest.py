import shutil

import pytest

from tests.released.adapter import STORED


@pytest.fixture
def copy_of(tmp_path):
    """Opening a database changes its files, so the product never sees the stored ones."""

    def copy(name, target=None):
        source = STORED / name
        if source.is_file():
            return shutil.copy(source, tmp_path / source.name)
        return shutil.copytree(source, target or tmp_path / source.name, dirs_exist_ok=True)

    return copy
