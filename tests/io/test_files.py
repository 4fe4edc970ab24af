"""Output appears whole or not at all, and never in place of an input."""

import os

import pytest

import ccexact as cc
from ccexact.io.files import check_outputs, decode, replacing, write_text
from ccexact.model.errors import InputError


def test_a_failed_write_leaves_the_old_file_and_nothing_else(saved, tmp_path):
    path = saved("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert os.listdir(tmp_path) == [path.name]


def test_a_write_keeps_links_and_permissions(saved, tmp_path):
    path = saved("old")
    path.chmod(0o600)
    (tmp_path / "link").symlink_to(path)
    write_text(tmp_path / "link", "new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_every_writer_makes_its_folders(tmp_path):
    problem = cc.Problem([0, 1, 5], 2, objective="kmedoids")
    writers = {
        "a.json": lambda path: cc.write_instance(path, problem),
        "a.txt": lambda path: write_text(path, "text"),
        "a.lp": lambda path: cc.export_model(problem, path),
        "a.db": lambda path: cc.solve(problem, checkpoint=path),
    }
    for name, write in writers.items():
        write(path := tmp_path / f"for {name}" / "deeper" / name)
        assert os.listdir(path.parent) == [name] and path.stat().st_size


def test_bad_outputs_are_refused_up_front(saved, tmp_path):
    data = saved("1")
    (tmp_path / "link").symlink_to(data)
    for outputs, cause in (
        ([data / "below" / "a"], "Not a directory"),
        ([tmp_path / "new" / "a", tmp_path / "new" / ".." / data.name], "also an input"),
        ([tmp_path], "folder"),
        ([tmp_path / "link"], "also an input"),
        ([tmp_path / "a", tmp_path / "a"], "another output"),
        (["-"], "no name"),
    ):
        with pytest.raises(InputError, match=cause):
            check_outputs(outputs, [data])
    assert sorted(os.listdir(tmp_path)) == ["file.txt", "link"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_is_an_empty_text_and_logs_nothing(encoding, caplog):
    assert decode("".encode(encoding), "file") == ""
    assert not caplog.records


def test_a_data_file_is_limited_by_memory_alone(tmp_path, monkeypatch):
    (path := tmp_path / "a.csv").write_text("1.5\n" * 300_000)
    monkeypatch.setattr("ccexact.io.files.MAX_BYTES", 0)
    assert len(cc.read_table(path)) == 300_000
    monkeypatch.setattr("os.sysconf", lambda name: 2**11)
    with pytest.raises(cc.InputError, match="larger than the limit of 1 MiB"):
        cc.read_table(path)
