"""Holding the trail, the records that it vouches for and the stored files against each other."""

import hashlib
from collections.abc import Iterator
from typing import Any

from portal.assumptions.models import Revision
from portal.documents import integrity as documents
from portal.files.models import Blob
from portal.files.store import fault_of
from portal.operations.retention import REMOVED
from portal.operations.snapshot import snapshot
from portal.reviews.models import Approval, Signature
from portal.trail import chain
from portal.trail.models import Event
from portal.workloads.models import Original, Version


def faults() -> Iterator[str]:
    with snapshot():
        for check in (chain.faults, _versions, _revisions, _signatures, _approvals, _originals, _removals):
            yield from check()
    yield from _files()
    yield from documents.faults()


def _data(action: str) -> Iterator[dict[str, Any]]:
    return Event.objects.filter(action=action).values_list("data", flat=True).iterator()


def _differences(subject: str, recorded: dict[Any, Any], found: dict[Any, Any]) -> Iterator[str]:
    for key in sorted(recorded.keys() | found.keys()):
        if key not in found:
            yield f"{subject} {key} is in the trail, and missing from the database."
        elif recorded.get(key) != found[key]:
            yield f"{subject} {key} is not as the trail recorded it."


def _version_events(action: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for slug, data in Event.objects.filter(action=action).values_list("workload__slug", "data").iterator():
        yield f"{data.get('version')} of {slug}", data


def _sha256(text: str | None) -> str:
    return hashlib.sha256((text or "").encode()).hexdigest()


def _versions() -> Iterator[str]:
    recorded = {key: (data.get("verdict"), data.get("case_sha256")) for key, data in _version_events("version.created")}
    rows = Version.objects.values_list("number", "workload__slug", "verdict", "stored_case__case").iterator(100)
    found = {f"{number} of {slug}": (verdict, _sha256(case)) for number, slug, verdict, case in rows}
    return _differences("Version", recorded, found)


def _approvals() -> Iterator[str]:
    recorded = {
        key: (data.get("decision"), data.get("expires_on")) for key, data in _version_events("version.approved")
    }
    rows = Approval.objects.values_list("version__number", "workload__slug", "decision", "expires_on")
    found = {f"{number} of {slug}": (decision, ends and str(ends)) for number, slug, decision, ends in rows}
    return _differences("The approval of version", recorded, found)


def _revisions() -> Iterator[str]:
    recorded = {data.get("revision", 0): data.get("content_sha256") for data in _data("assumption.proposed")}
    found = {pk: _sha256(content) for pk, content in Revision.objects.values_list("pk", "content").iterator()}
    return _differences("Assumption revision", recorded, found)


def _signatures() -> Iterator[str]:
    events = Event.objects.filter(action="version.signed").values_list("actor", "data")
    recorded = {data.get("signature", 0): (actor, data.get("role"), data.get("digest")) for actor, data in events}
    found = {row[0]: row[1:] for row in Signature.objects.values_list("pk", "signer", "role", "digest")}
    return _differences("Signature", recorded, found)


def _originals() -> Iterator[str]:
    recorded = {data.get("upload", 0): data.get("files") for data in _data("upload.received")}
    found: dict[int, dict[str, str]] = {}
    for upload, name, blob in Original.objects.values_list("upload", "name", "blob").iterator():
        found.setdefault(upload, {})[name] = blob
    return _differences("Upload", recorded, found)


def _removals() -> Iterator[str]:
    recorded = {sha256 for data in _data(REMOVED) for sha256 in data.get("files", [])}
    for blob in Blob.objects.exclude(removed_at=None).iterator():
        if blob.pk not in recorded:
            yield f"Stored file {blob} is marked as removed, and the trail records no removal."


def _files() -> Iterator[str]:
    kept = Blob.objects.filter(removed_at=None)
    for blob in list(kept):
        # Asked again, since retention may have removed it meanwhile.
        if (fault := fault_of(blob)) and kept.filter(pk=blob.pk).exists():
            yield fault
