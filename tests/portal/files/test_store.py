import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from portal.files.folder import replacing
from portal.files.models import Blob
from portal.files.store import DamagedFile, copy_to, fault_of, local_path, store
from tests import world


def test_a_damaged_file_is_never_handed_on_and_storing_it_again_mends_it(db, tmp_path):
    blob = store(io.BytesIO(b"evidence"))
    local_path(blob).write_bytes(b"evidenze")

    with pytest.raises(DamagedFile):
        copy_to(blob, tmp_path / "copy")

    assert store(io.BytesIO(b"evidence")) == Blob.objects.get()
    assert fault_of(blob) is None


def test_a_write_that_fails_leaves_the_old_file_and_no_draft(tmp_path):
    def write_half():
        with replacing(tmp_path / "file") as file:
            file.write(b"ne")
            raise OSError("disk full")

    (tmp_path / "file").write_bytes(b"old")
    with pytest.raises(OSError, match="disk full"):
        write_half()

    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"old")]


@pytest.mark.parametrize(
    ("setting", "sizes", "named"),
    [("MAX_UPLOAD_BYTES", [5 * 1024**2], "MAX_UPLOAD_BYTES"), ("DATA_UPLOAD_MAX_NUMBER_FILES", [1, 1, 1], "MAX_FILES")],
)
def test_an_upload_past_a_limit_is_refused_with_the_settings_name(workload, client, settings, setting, sizes, named):
    def files():
        return {"files": [SimpleUploadedFile(f"{n}.csv", bytes(size)) for n, size in enumerate(sizes)]}

    setattr(settings, setting, 2)
    client.force_login(workload.owner)

    by_page = client.post(reverse("workloads:send", args=[workload.slug]), files())
    by_api = world.api_client(workload.owner).post(reverse("api:uploads", args=[workload.slug]), files(), "multipart")

    for answer in (by_page, by_api):
        assert answer.status_code == 413
        assert f"COUNTERSIGN_{named}" in answer.content.decode()
    assert not Blob.objects.exists()
