import io
import stat
import zipfile

import pandas as pd
import pytest

from grading.common.errors import UserError
from grading.model import archive
from grading.model.fitted import Model
from grading.values.settings import Settings
from tests.scorers.frames import GOUT, asked


def zipped(*entries, compression=zipfile.ZIP_STORED, manifest="model.json"):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as file:
        file.writestr(manifest, "{}" * 2000)
        for entry in entries:
            file.writestr(entry, "content")
    return buffer.getvalue()


def assert_refused(folder, data, message):
    file = folder / "given.smmodel"
    file.write_bytes(data)
    with pytest.raises(UserError, match=message):
        archive.unpack(file, folder / "models" / "new")
    assert list(folder.iterdir()) == [file]


@pytest.fixture
def saved(tmp_path):
    Model.fit(GOUT, "exact").save(tmp_path / "saved")
    return tmp_path / "saved"


@pytest.mark.parametrize("name", ["majority", "exact", "incite", "acta-untuned"])
def test_a_round_trip_gives_the_same_predictions(name, tmp_path, tiny_encoder):
    model = Model.fit(GOUT, name, settings=Settings(encoder=str(tiny_encoder)))
    model.save(tmp_path / "saved")
    archive.pack(tmp_path / "saved", tmp_path / "one.smmodel")
    archive.unpack(tmp_path / "one.smmodel", tmp_path / "elsewhere" / "model")
    new = asked("gout", "gouty arthritus", "broken toe", "")
    pd.testing.assert_frame_equal(
        Model.load(tmp_path / "elsewhere" / "model").predict(new), model.predict(new)
    )


def test_a_stream_gets_the_same_bytes_as_a_path_and_weights_are_not_compressed(saved, tmp_path):
    (saved / "scorer" / "head.safetensors").write_bytes(bytes(5000))
    stream = io.BytesIO()
    archive.pack(saved, stream)
    archive.pack(saved, tmp_path / "one.smmodel")
    assert stream.getvalue() == (tmp_path / "one.smmodel").read_bytes()
    assert bytes(5000) in stream.getvalue()


def test_a_failed_export_keeps_the_older_file(saved, tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    file = tmp_path / "one.smmodel"
    file.write_bytes(b"older")
    monkeypatch.setattr(archive.shutil, "copyfileobj", full_disk)
    with pytest.raises(UserError, match="No space"):
        archive.pack(saved, file)
    assert file.read_bytes() == b"older"
    assert set(tmp_path.iterdir()) == {saved, file}


def test_what_could_not_be_loaded_is_not_exported(saved):
    (saved / "scorer" / "head.pkl").touch()
    with pytest.raises(UserError, match=r"head\.pkl"):
        archive.pack(saved, io.BytesIO())


def test_only_an_empty_folder_is_unpacked_into(tmp_path):
    (tmp_path / "one.smmodel").write_bytes(zipped())
    (tmp_path / "empty").mkdir()
    archive.unpack(tmp_path / "one.smmodel", tmp_path / "empty")
    with pytest.raises(UserError, match="in use"):
        archive.unpack(tmp_path / "one.smmodel", tmp_path / "empty")
    assert (tmp_path / "empty" / "model.json").exists()


@pytest.mark.parametrize("name", ["../a.json", "scorer/../../a.json", "..\\a.json", "C:a.json", "nul.json"])
def test_a_path_outside_the_folder_is_refused(name, tmp_path):
    assert_refused(tmp_path, zipped(name), "not a plain path")


def test_an_absolute_path_is_refused(tmp_path):
    assert_refused(tmp_path, zipped((tmp_path / "a.json").as_posix()), "not a plain path")


@pytest.mark.parametrize("name", ["pytorch_model.bin", "head.pkl", "scorer/modeling.py", "a.json.exe", "run"])
def test_pickles_and_code_are_refused(name, tmp_path):
    assert_refused(tmp_path, zipped(name), "a model never has")


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("name", ["model.json", "Model.json", "model.json/a.json"])
def test_two_things_of_one_name_are_refused(name, tmp_path):
    assert_refused(tmp_path, zipped(name), "twice")


def test_a_link_is_refused(tmp_path):
    link = zipfile.ZipInfo("references.json")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    assert_refused(tmp_path, zipped(link), "a link")


def test_an_encrypted_file_is_refused(tmp_path):
    data = bytearray(zipped())
    data[data.index(b"PK\x01\x02") + 8] |= 1
    assert_refused(tmp_path, data, "encrypted")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "not a .smmodel file"),
        (b"examinee_id,item_id,response", "not a .smmodel file"),
        (zipped()[:-30], "damaged or incomplete"),
        (zipped("a.json").replace(b"content", b"changed"), "damaged or incomplete"),
        (zipped(manifest="notes.json"), "has no model.json"),
        (zipped(compression=zipfile.ZIP_BZIP2), "compressed in a way"),
        (zipped(*[f"{number}.json" for number in range(archive.MAX_ENTRIES)]), "more than 1,000 files"),
    ],
    ids=["empty", "csv", "truncated", "changed", "no manifest", "bzip2", "many"],
)
def test_other_and_damaged_files_are_refused(data, message, tmp_path):
    assert_refused(tmp_path, data, message)


def test_the_size_limit_holds_for_the_file_and_for_what_it_unpacks_to(tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 3000)
    assert_refused(tmp_path, zipped(compression=zipfile.ZIP_DEFLATED), "larger than the limit")
    monkeypatch.setattr(archive, "MAX_BYTES", 4001)
    assert_refused(tmp_path, zipped(), "larger than the limit")
