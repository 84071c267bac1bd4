import pytest


@pytest.fixture
def write(tmp_path):
    """Saves text exactly as given, and returns its path."""

    def save(text, name="table.csv", encoding="utf-8"):
        file = tmp_path / name
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(text.encode(encoding))
        return str(file)

    return save
