import pytest

import praxigram


@pytest.fixture
def given(tmp_path):
    """Write a study file and some other files, and read their folder."""

    def read(toml, files, **options):
        for name, content in ({"study.toml": toml} if toml else {}).items() | files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return praxigram.read(tmp_path, **options)

    return read
