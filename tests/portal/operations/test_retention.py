import io
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from portal.assumptions import services as assumptions
from portal.files.models import Blob
from portal.files.store import local_path, store
from portal.operations import integrity
from portal.operations.retention import apply_retention
from tests import world


@pytest.fixture
def clock(settings):
    settings.RETENTION_DAYS = 30
    with time_machine.travel(timezone.now()) as traveller:
        yield traveller


def kept(upload):
    return {original.name for original in upload.originals.all() if local_path(original.blob).exists()}


def test_raw_files_go_after_their_time_and_the_evidence_still_serves(clock, version, engineer, finance):
    clock.shift(timedelta(days=29))
    apply_retention()
    assert kept(version.upload) == world.bundle().keys()

    clock.shift(timedelta(days=2))
    apply_retention()

    assert kept(version.upload) == set()
    assert version.upload.originals.count() == 8
    assert list(integrity.faults()) == []
    baseline = version.case.assumptions.baseline.model_copy(update={"name": "Another queue"})
    assumptions.approve(assumptions.propose(version.workload, engineer, baseline, "A new contract"), finance)
    world.run_jobs()
    assert version.workload.versions.first().case.assumptions.baseline.name == "Another queue"


def test_nothing_is_removed_unless_a_period_is_set(clock, settings, version):
    settings.RETENTION_DAYS = None
    clock.shift(timedelta(days=4000))

    apply_retention()

    assert not Blob.objects.exclude(removed_at=None).exists()


def test_a_file_stays_while_anything_else_needs_it(clock, version, engineer):
    policy = version.upload.originals.get(name="policy.json").blob
    assumptions.propose(version.workload, engineer, version.case.assumptions.policy, "Minutes", {"policy.json": policy})
    waiting = world.upload(version.workload, {"rates.json": world.bundle()["rates.json"]})
    abandoned = store(io.BytesIO(b"from a request that was cut off"))
    clock.shift(timedelta(days=31))

    apply_retention()

    assert kept(version.upload) == {"policy.json", "rates.json"}
    assert kept(waiting) == {"rates.json"}
    assert not local_path(abandoned).exists()


def test_a_removed_file_can_be_uploaded_again(clock, version):
    files = world.bundle()
    clock.shift(timedelta(days=31))
    apply_retention()

    again = world.evaluated(version.workload, files)
    apply_retention()

    assert again.version
    assert kept(again) == files.keys()
