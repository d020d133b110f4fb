from datetime import date

import pytest
from django.utils import timezone

from portal.assumptions.models import Revision
from portal.files.models import Blob
from portal.files.store import local_path
from portal.operations.integrity import faults
from portal.reviews.models import Approval, Signature
from portal.trail.models import Event
from portal.workloads.models import Original, StoredCase, Version
from tests import world

EDITS = {
    "Trail event 1 ": lambda version: Event.objects.filter(sequence=1).update(actor_name="Someone else"),
    "Trail events 2 to 2 are missing": lambda version: Event.objects.filter(sequence=2).delete(),
    "was changed after it was stored": lambda version: local_path(version.evidence).write_bytes(b"other"),
    "is missing": lambda version: local_path(version.task_totals).unlink(),
    "records no removal": lambda version: Blob.objects.update(removed_at=timezone.now()),
    "Version 1 of refunds is not": lambda version: Version.objects.update(verdict="STOP"),
    "1 of refunds is not as the trail": lambda version: StoredCase.objects.update(case="{}"),
    "The approval of version 1": lambda version: Approval.objects.update(expires_on=date(2099, 1, 1)),
    "Signature ": lambda version: Signature.objects.filter(role="risk").update(signer=version.uploaded_by),
    "Assumption revision": lambda version: Revision.objects.update(content="{}"),
    "Upload ": lambda version: Original.objects.filter(name="traces.csv").delete(),
}


@pytest.mark.parametrize("report", EDITS)
def test_an_edit_behind_the_portals_back_is_reported(version, report):
    world.approve(version)
    assert list(faults()) == []

    EDITS[report](version)

    assert report in "\n".join(faults())
