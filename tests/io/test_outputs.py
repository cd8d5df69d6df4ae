import os

import pytest

from topickin.errors import OutputError
from topickin.io.outputs import FileKind, check_writable, replacing

PAGE = FileKind.starting("a page", rb"<html>")


def write(path, **options):
    with replacing(path, **options) as file:
        file.write(b"new")
    return path.stat()


def test_only_its_own_kind_or_an_empty_file_is_replaced(saved):
    for content in ("", "<html>"):
        check_writable(saved(content), kind=PAGE)
    with pytest.raises(OutputError, match="is not a page"):
        check_writable(saved("u1\t101\n"), kind=PAGE)
    check_writable(saved("u1\t101\n"), kind=PAGE, force=True)


def test_an_input_is_never_replaced_however_it_is_named(saved, tmp_path):
    file = saved("<html>", "folder/dt=1/store.xlsx")
    (tmp_path / "soft").symlink_to(file)
    (tmp_path / "hard").hardlink_to(file)
    for source in (
        file,
        tmp_path / "folder",
        f"{file}#apps",
        tmp_path / "hard",
        ["word", str(tmp_path / "soft")],
    ):
        for output in (file, tmp_path / "soft"):
            with pytest.raises(OutputError, match="an input"):
                check_writable(output, [None, source], kind=PAGE, force=True)
    check_writable(file, [None, 5, "", "a\0b", "x" * 5000, ["word"], tmp_path / "absent"], kind=PAGE)


def test_a_new_file_is_private_and_a_replaced_one_keeps_its_mode(tmp_path):
    (tmp_path / "plain").touch()
    assert write(tmp_path / "shared", private=False).st_mode == (tmp_path / "plain").stat().st_mode
    assert write(tmp_path / "model").st_mode & 0o777 == 0o600
    (tmp_path / "model").chmod(0o640)
    assert write(tmp_path / "model").st_mode & 0o777 == 0o640


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner_and_group(saved):
    os.chown(path := saved("old"), 1234, 5678)
    status = write(path)
    assert (status.st_uid, status.st_gid) == (1234, 5678)
