"""News of an approval's standing."""

from collections.abc import Iterator

from assurance.presentation.numbers import day
from portal.notifications import audience
from portal.notifications.news.reviews import with_reason
from portal.notifications.telling import News
from portal.reviews.models import Approval, Suspension
from portal.trail.models import Event


def approved(event: Event) -> Iterator[News]:
    approval = _approval(event)
    workload, review = approval.workload, approval.version.review
    # The trail names no actor for an approval, but the last signer made it.
    last_signer = review.signatures.standing().latest("pk").signer_id
    until = f"It stands through {day(approval.expires_on)}." if approval.expires_on else "It does not expire."
    title, path = f"{workload} is approved: {approval.decision}", workload.get_absolute_url()
    detail = f"Engineering, finance and risk have signed version {approval.version.number}. {until}"
    yield News(event.action, title, detail, path, audience.answerable_for(approval) - {last_signer}, workload)

    conditions = list(review.conditions.all())
    for owner in sorted({condition.owner_id for condition in conditions}):
        detail = " ".join(f"By {day(each.due_on)}: “{each.text}”" for each in conditions if each.owner_id == owner)
        title = f"You have a condition to meet for {workload}"
        yield News("condition.assigned", title, detail, path, {owner} - {last_signer}, workload, is_personal=True)


def suspended(event: Event) -> Iterator[News]:
    approval = _approval(event)
    if approval.replaced_at and approval.replaced_at < event.at:
        return  # A recall reaches past approvals too, on which nothing now rests.
    if event.data["cause"] == Suspension.Cause.RECALL:
        kind, word, remedy = "approval.recalled", "recalled", "It needs a new attestation and a new approval."
    else:
        kind, word, remedy = event.action, "suspended", "It does not stand until risk lifts this, or it is renewed."
    title = f"The approval of {approval.workload} is {word}"
    cause = with_reason(event) if event.actor_id else event.data["reason"]
    yield _to_all(approval, kind, title, f"{cause} {remedy}", is_urgent=True)


def lifted(event: Event) -> Iterator[News]:
    approval = _approval(event)
    remains = " Another suspension still holds." if approval.suspensions.in_effect(event.at).exists() else ""
    yield _to_all(
        approval, event.action, f"A suspension of {approval.workload} is lifted", with_reason(event) + remains
    )


def revoked(event: Event) -> Iterator[News]:
    approval = _approval(event)
    title = f"The approval of {approval.workload} is revoked"
    yield _to_all(approval, event.action, title, with_reason(event), is_urgent=True)


def _to_all(approval: Approval, kind: str, title: str, detail: str, is_urgent: bool = False) -> News:
    workload = approval.workload
    return News(
        kind, title, detail, workload.get_absolute_url(), audience.answerable_for(approval), workload, is_urgent
    )


def _approval(event: Event) -> Approval:
    return Approval.objects.select_related("workload", "version__review").get(pk=event.data["approval"])
