import pytest


@pytest.fixture(autouse=True)
def own_storage(settings, tmp_path):
    """These tests damage and remove files."""
    settings.MEDIA_ROOT = tmp_path / "files"
