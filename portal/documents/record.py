"""The record of an approval that its PDF embeds."""

import hashlib
import re

from assurance.seal.record import ApprovalRecord, PinnedAssumption, Signer
from portal.assumptions.models import Pin
from portal.documents.summary import Summary
from portal.files.models import Blob
from portal.reviews.models import Approval
from portal.trail.models import Head


def approval_record(approval: Approval, summary: Summary, head: Head) -> ApprovalRecord:
    version = summary.version
    return ApprovalRecord(
        workload=version.workload.slug,
        version=version.number,
        decision=approval.decision,
        approved_at=approval.approved_at,
        expires_on=approval.expires_on,
        covered_models=approval.covered_models,
        terms=summary.review.terms(),
        signers=tuple(
            Signer(name=one.signer_name, role=role, meaning=one.meaning, signed_at=one.signed_at, digest=one.digest)
            for role, one in summary.signatures
            if one
        ),
        assumptions=tuple(map(_pinned, summary.pins)),
        case_sha256=version.stored_case.sha256,
        verification_url=summary.verification_url,
        trail_sequence=head.sequence,
        trail_hash=head.hash,
        manifest=version.upload.manifest,
        column_map=version.upload.column_map,
        left_out=version.upload.left_out,
    )


def pinned_files(pin: Pin) -> dict[str, bytes | Blob]:
    """An assumption and its attachments, by their paths in the auditor's download."""
    files: dict[str, bytes | Blob] = {f"assumptions/{pin.kind}.json": pin.revision.content.encode()}
    for attachment in pin.revision.attachments.all():
        # Whatever it was called, the name must unpack inside its folder on any system.
        name = re.sub(r"[^\w.-]+", "_", attachment.name)[-60:].rstrip(".")
        files[f"assumptions/{pin.kind}/{attachment.pk}-{name}"] = attachment.blob
    return files


def _pinned(pin: Pin) -> PinnedAssumption:
    revision = pin.revision
    return PinnedAssumption(
        kind=pin.kind,
        name=revision.assumption.name,
        revision=revision.number,
        source=revision.source,
        approved_by=str(revision.approved_by) if revision.approved_by else None,
        approved_at=revision.approved_at,
        from_bundle=pin.from_bundle,
        set_after_results=pin.set_after_results,
        files={
            path: file.sha256 if isinstance(file, Blob) else hashlib.sha256(file).hexdigest()
            for path, file in pinned_files(pin).items()
        },
    )
