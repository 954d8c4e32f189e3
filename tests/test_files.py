import pytest

from lab.files import atomic, notebooks, packaged, unused


def test_an_interrupted_write_leaves_the_old_file_and_no_draft(tmp_path):
    target = tmp_path / "table.csv"
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(target) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


def test_a_finished_write_replaces_the_file(tmp_path):
    for text in ("old", "new"):
        with atomic(tmp_path / "deep" / "table.csv") as draft:
            draft.write_text(text)
    assert [file.read_text() for file in (tmp_path / "deep").iterdir()] == ["new"]


def test_unused_counts_past_taken_names(tmp_path):
    for _ in range(3):
        unused(tmp_path / "a.csv").touch()
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a-2.csv", "a-3.csv", "a.csv"]


def test_packaged_files_are_found_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert (packaged("data") / "code_pool.csv.gz").is_file()
    assert notebooks()[0].name == "01_first_drift.ipynb"
