import pytest


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Write a file in a fresh working folder, so that messages hold its bare name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write
