"""Proposing, approving, rejecting, withdrawing and adopting assumptions."""

import hashlib
from collections.abc import Mapping

from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from pydantic import BaseModel

from portal.accounts.access import require_role
from portal.accounts.models import SIGNING_ROLES, UPLOADING_ROLES, Role, User
from portal.assumptions.models import Assumption, Kind, Revision, Use
from portal.assumptions.resolution import in_force
from portal.files.models import Blob
from portal.jobs.queue import enqueue
from portal.refusals import Forbidden, Invalid, Refused, require_reason
from portal.reviews.standing import recall
from portal.trail import chain
from portal.workloads.models import Upload, Workload

PROPOSING_ROLES = (Role.ENGINEER, *SIGNING_ROLES)


@transaction.atomic
def propose(
    subject: Assumption | Workload,
    user: User,
    document: BaseModel,
    source: str,
    attachments: Mapping[str, Blob] | None = None,
) -> Revision:
    """Propose the next version of an assumption, or of a workload's own. An unsaved assumption is created."""
    require_role(user, subject.team_id, *PROPOSING_ROLES)
    if not source.strip():
        raise Invalid("source_required", "Say where these figures come from.", field="source")
    chain.lock()
    kind = next(kind for kind in Kind if isinstance(document, kind.document_type))
    assumption = private_assumption(subject, kind) if isinstance(subject, Workload) else subject
    if assumption.kind != kind:
        raise Invalid("wrong_kind", f"{assumption} is not a {kind.label.lower()}.")
    if assumption.pk is None:
        assumption.save()
    return add_revision(assumption, document, user, source.strip(), attachments=attachments)


@transaction.atomic
def approve(revision: Revision, user: User) -> None:
    chain.lock()
    require_approver(revision, user)
    _require_proposed(revision)
    assumption, now = revision.assumption, timezone.now()
    revision.state, revision.approved_by, revision.approved_at = Revision.State.APPROVED, user, now
    revision.save()
    assumption.approved = revision
    assumption.save(update_fields=["approved"])
    earlier = assumption.revisions.filter(state=Revision.State.PROPOSED, number__lt=revision.number)
    earlier.update(state=Revision.State.SUPERSEDED)
    if assumption.workload:
        _follow(assumption.workload, assumption)
    _record("assumption.approved", revision, user)
    for use in assumption.uses.select_related("workload"):
        _reevaluate(use.workload)


@transaction.atomic
def reject(revision: Revision, user: User, reason: str) -> None:
    """Its approver turns a proposal down, or its proposer takes it back."""
    if user.pk != revision.proposed_by_id:
        require_approver(revision, user)
    reason = require_reason(reason)
    chain.lock()
    _require_proposed(revision)
    _close(revision, Revision.State.REJECTED, user, reason)
    _record("assumption.rejected", revision, user, reason=reason)


@transaction.atomic
def withdraw(revision: Revision, user: User, reason: str) -> None:
    """Withdraw an approved attestation, and recall every approval that rested on it."""
    require_role(user, revision.assumption.team_id, Role.RISK)
    reason = require_reason(reason)
    chain.lock()
    revision.refresh_from_db()
    if revision.kind != Kind.ATTESTATIONS or revision.state != Revision.State.APPROVED:
        raise Refused("not_withdrawable", "Only an approved attestation can be withdrawn.")
    _close(revision, Revision.State.WITHDRAWN, user, reason)
    Assumption.objects.filter(approved=revision).update(approved=None)
    _record("assumption.withdrawn", revision, user, reason=reason)
    recall(revision, user, reason)
    workloads = Workload.objects.filter(latest_version__pins__kind=Kind.ATTESTATIONS)
    if revision.assumption.workload_id:
        workloads = workloads.filter(pk=revision.assumption.workload_id)
    for workload in workloads:
        _reevaluate(workload)


@transaction.atomic
def adopt(workload: Workload, assumption: Assumption, user: User) -> None:
    """Make a workload follow an approved assumption. An uploader may fill an empty place, but never swap."""
    chain.lock()
    assumption.refresh_from_db()
    kind = Kind(assumption.kind)
    replaces = kind in in_force(workload)
    require_role(user, workload.team_id, kind.approver, *(() if replaces else UPLOADING_ROLES))
    if assumption.approved is None or assumption.workload_id not in (None, workload.pk):
        raise Refused("not_adoptable", f"{workload} can follow only an approved assumption that is shared or its own.")
    _follow(workload, assumption)
    chain.append("assumption.adopted", user, workload, assumption=assumption.pk, name=assumption.name, kind=kind)
    _reevaluate(workload)


def require_approver(revision: Revision, user: User) -> None:
    assumption, proposer = revision.assumption, revision.proposed_by
    if user.pk == proposer.pk:
        raise Forbidden("own_proposal", f"You proposed {revision}, so someone else must approve it.")
    # In a small company the approving role has one holder, so the other signer approves what that one proposes.
    combined = user.may_combine_roles or proposer.may_combine_roles
    stands_in = combined and assumption.approver in proposer.roles_in(assumption.team_id)
    require_role(user, assumption.team_id, *(SIGNING_ROLES if stands_in else [assumption.approver]))


def private_assumption(workload: Workload, kind: Kind) -> Assumption:
    name = f"{kind.label} of {workload.name}"
    return Assumption.objects.get_or_create(workload=workload, kind=kind, defaults={"name": name})[0]


def add_revision(
    assumption: Assumption,
    document: BaseModel,
    user: User,
    source: str,
    upload: Upload | None = None,
    attachments: Mapping[str, Blob] | None = None,
) -> Revision:
    revision = assumption.revisions.create(
        number=(assumption.revisions.aggregate(last=Max("number"))["last"] or 0) + 1,
        content=document.model_dump_json(),
        source=source,
        upload=upload,
        proposed_by=user,
    )
    attached = {
        name: revision.attachments.create(name=name, blob=blob).blob_id for name, blob in (attachments or {}).items()
    }
    content_sha256 = hashlib.sha256(revision.content.encode()).hexdigest()
    _record("assumption.proposed", revision, user, content_sha256=content_sha256, attachments=attached)
    return revision


def _require_proposed(revision: Revision) -> None:
    revision.refresh_from_db()
    if revision.state != Revision.State.PROPOSED:
        raise Refused("not_proposed", f"{revision} is already {revision.get_state_display().lower()}.")


def _close(revision: Revision, state: Revision.State, user: User, reason: str) -> None:
    revision.state, revision.closed_by, revision.closed_at = state, user, timezone.now()
    revision.closing_reason = reason
    revision.save()


def _follow(workload: Workload, assumption: Assumption) -> None:
    if not workload.uses.filter(assumption=assumption).exists():
        defaults = {"assumption": assumption, "since": timezone.now()}
        Use.objects.update_or_create(workload=workload, kind=assumption.kind, defaults=defaults)


def _reevaluate(workload: Workload) -> None:
    if latest := workload.latest_version:
        enqueue("reevaluate", workload.pk, large=latest.is_large)


def _record(action: str, revision: Revision, user: User, **data: object) -> None:
    assumption = revision.assumption
    about = {"revision": revision.pk, "name": assumption.name, "kind": assumption.kind, "number": revision.number}
    chain.append(action, user, assumption.workload, **about, **data)
