import pytest


@pytest.fixture
def saved(tmp_path):
    """Saves text or bytes exactly as given, and returns the path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save
