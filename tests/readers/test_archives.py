import tarfile

import pytest

import praxigram
from praxigram.errors import InputError


@pytest.mark.parametrize("layout", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
@pytest.mark.parametrize(("name", "mode"), [("runs.tar.gz", "w:gz"), ("runs.tar", "w")])
def test_a_tar_archive_is_to_be_unpacked(tmp_path, name, mode, layout):
    (tmp_path / "steps.csv").write_text("run,step\n1,a\n1,b\n")
    with tarfile.open(tmp_path / name, mode, format=layout) as archive:
        archive.add(tmp_path / "steps.csv", "steps.csv")
    with pytest.raises(InputError, match=r"is a tar archive\. Unpack it"):
        praxigram.read(tmp_path / name)
