import pytest

from praxigram.files import atomic_path


def test_a_file_is_replaced_only_when_its_draft_is_whole(tmp_path):
    def write(text, *, fail):
        with atomic_path(path) as draft:
            draft.write_text(text)
            assert path.read_text() == "old"
            if fail:
                raise KeyboardInterrupt

    (path := tmp_path / "notes.json").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write("half", fail=True)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])
    write("new", fail=False)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("new", [path])
