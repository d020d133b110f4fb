"""The decision that is put to the signers, with its scope, exception and conditions."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db import transaction
from django.utils import timezone

from assurance.presentation.numbers import day
from portal.accounts.access import require_role
from portal.accounts.models import SIGNING_ROLES, Role, User
from portal.refusals import Invalid, Refused, require_reason
from portal.reviews.guards import lock_review, require_reviewer
from portal.reviews.limits import LONGEST_EXCEPTION, ceiling, gates_not_passed
from portal.reviews.models import Condition, Decision, Review
from portal.trail import chain
from portal.workloads.models import Version

MAX_TERM = 1000  # Characters in any one text.
MAX_CONDITIONS = 20
SCHEDULING_ROLES = (Role.CHAIR, *SIGNING_ROLES)


@dataclass(frozen=True)
class NewCondition:
    text: str
    owner: User
    due_on: date


@dataclass(frozen=True)
class Terms:
    decision: str
    population: str
    monthly_volume_ceiling: int | None = None
    oversight: str = ""
    exception_reason: str = ""
    exception_control: str = ""
    exception_ends_on: date | None = None
    conditions: tuple[NewCondition, ...] = ()


@transaction.atomic
def propose_terms(version: Version, user: User, terms: Terms, seen: str) -> Review:
    """Any change clears the signatures, since they were given to something else."""
    require_reviewer(version, user, *SIGNING_ROLES)
    review = lock_review(version, seen)
    before, today = review.terms(), timezone.localdate()
    for field, value in {**_scope(version, terms, today), **_exception(version, terms, today)}.items():
        setattr(review, field, value)
    review.conditions.all().delete()
    for condition in terms.conditions:
        _check_condition(version, condition, today)
        review.conditions.create(text=condition.text, owner=condition.owner, due_on=condition.due_on)
    if review.terms() != before:
        review.proposed_by = user
        review.save()
        cleared = review.signatures.standing().update(voided_at=timezone.now(), void_reason="The terms changed.")
        recorded = {"version": version.number, "signatures_cleared": cleared, **review.terms()}
        chain.append("decision.proposed", user, version.workload, **recorded)
    return review


@transaction.atomic
def set_due_date(version: Version, user: User, due_on: date) -> None:
    require_role(user, version.workload.team_id, *SCHEDULING_ROLES)
    review = lock_review(version)
    _require_not_past(due_on, timezone.localdate(), "due_on")
    review.due_on = due_on
    review.save()
    chain.append("review.rescheduled", user, version.workload, version=version.number, due_on=due_on)


@transaction.atomic
def meet_condition(condition: Condition, user: User, reason: str) -> None:
    """Its owner or a reviewer records how a condition of an approval was met."""
    version = condition.review.version
    require_condition_keeper(condition, user)
    reason = require_reason(reason)
    chain.lock()
    if not Condition.objects.outstanding().filter(pk=condition.pk).exists():
        raise Refused("not_outstanding", "This is not an open condition of the current approval.")
    condition.met_at, condition.met_by, condition.met_note = timezone.now(), user, reason
    condition.save()
    about = {"version": version.number, "condition": condition.pk, "text": condition.text}
    chain.append("condition.met", user, version.workload, **about, reason=reason)


def require_condition_keeper(condition: Condition, user: User) -> None:
    roles = () if condition.owner_id == user.pk else SIGNING_ROLES
    require_role(user, condition.review.version.workload.team_id, *roles)


def _scope(version: Version, terms: Terms, today: date) -> dict[str, Any]:
    limit = ceiling(version.case, today)
    if terms.decision not in limit.decisions:
        raise Refused("too_bold", limit.reason, field="decision")
    runs = terms.decision != Decision.STOP
    # An exception falls back to ASSIST, so its oversight is agreed now.
    supervised = terms.decision == Decision.ASSIST or limit.needs_exception(terms.decision)
    _require(terms.population.strip(), "population", "Say which tasks the decision covers.")
    if runs:
        _require(terms.monthly_volume_ceiling, "monthly_volume_ceiling", "Give the most tasks a month that it allows.")
    if supervised:
        _require(terms.oversight.strip(), "oversight", "Say what human oversight ASSIST requires.")
    return {
        "decision": str(terms.decision),
        "population": terms.population.strip(),
        "monthly_volume_ceiling": terms.monthly_volume_ceiling if runs else None,
        "oversight": terms.oversight.strip() if runs else "",
    }


def _exception(version: Version, terms: Terms, today: date) -> dict[str, Any]:
    if not ceiling(version.case, today).needs_exception(terms.decision):
        return {"exception_gates": [], "exception_reason": "", "exception_control": "", "exception_ends_on": None}
    _require(terms.exception_reason.strip(), "exception_reason", "SCALE needs an exception here. Give its reason.")
    _require(terms.exception_control.strip(), "exception_control", "Name the control that makes up for the gates.")
    if terms.exception_ends_on is None or not today <= terms.exception_ends_on <= today + LONGEST_EXCEPTION:
        message = f"An exception ends within {LONGEST_EXCEPTION.days} days: by {day(today + LONGEST_EXCEPTION)}."
        raise Invalid("exception_too_long", message, field="exception_ends_on")
    return {
        "exception_gates": gates_not_passed(version.case),
        "exception_reason": terms.exception_reason.strip(),
        "exception_control": terms.exception_control.strip(),
        "exception_ends_on": terms.exception_ends_on,
    }


def _check_condition(version: Version, condition: NewCondition, today: date) -> None:
    _require(condition.text.strip(), "conditions", "Say what each condition asks for.")
    _require_not_past(condition.due_on, today, "conditions")
    if not condition.owner.roles_in(version.workload.team_id):
        raise Invalid("owner_outside_team", "A condition's owner must have a role in this team.", "conditions")


def _require(value: object, field: str, message: str) -> None:
    if not value:
        raise Invalid("terms_incomplete", message, field=field)


def _require_not_past(due_on: date, today: date, field: str) -> None:
    if due_on < today:
        raise Invalid(
            "due_in_the_past", f"The due date {day(due_on)} has already passed. Give a later one.", field=field
        )
