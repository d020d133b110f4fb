"""Acting on an approval after it was granted."""

from collections.abc import Callable
from functools import partial

from django.http import HttpResponse

from portal.accounts.access import require_role
from portal.accounts.models import Role
from portal.pages import Action, ReasonForm, SignedInRequest, action_page, posted
from portal.reviews import standing, terms
from portal.reviews.lookups import get_condition, get_suspension
from portal.workloads.lookups import get_workload
from portal.workloads.models import Workload
from portal.workloads.services import require_keeper

DECLARE = Action(
    "Declare a change to the agent",
    "Say what changed in the model, prompt or tools. The approval is suspended until new evidence is approved, "
    "or risk accepts the change.",
    "Declare and suspend",
    "The change is recorded and the approval is suspended.",
    dangerous=True,
)
SUSPEND = Action(
    "Suspend the approval",
    "It stops standing at once, and deploy checks fail, until risk lifts the suspension.",
    "Suspend",
    "The approval is suspended.",
    dangerous=True,
)
REVOKE = Action(
    "Revoke the approval",
    "Revocation is final. The workload then needs a new version and three new signatures.",
    "Revoke for good",
    "The approval is revoked.",
    dangerous=True,
)


def declare_change(request: SignedInRequest, slug: str) -> HttpResponse:
    workload = get_workload(request.user, slug)
    require_keeper(workload, request.user)
    return _with_reason(request, workload, DECLARE, partial(standing.declare_change, workload))


def suspend(request: SignedInRequest, slug: str) -> HttpResponse:
    workload = get_workload(request.user, slug)
    require_role(request.user, workload.team_id, Role.RISK)
    return _with_reason(request, workload, SUSPEND, partial(standing.suspend, workload))


def revoke(request: SignedInRequest, slug: str) -> HttpResponse:
    workload = get_workload(request.user, slug)
    require_role(request.user, workload.team_id, *standing.REVOKING_ROLES)
    return _with_reason(request, workload, REVOKE, partial(standing.revoke, workload))


def lift(request: SignedInRequest, slug: str, suspension_id: int) -> HttpResponse:
    suspension = get_suspension(request.user, slug, suspension_id)
    workload = suspension.approval.workload
    require_role(request.user, workload.team_id, Role.RISK)
    action = Action("Lift the suspension", f"Its cause: {suspension}", "Lift", "The suspension is lifted.")
    return _with_reason(request, workload, action, partial(standing.lift, suspension))


def meet_condition(request: SignedInRequest, slug: str, condition_id: int) -> HttpResponse:
    condition = get_condition(request.user, slug, condition_id)
    terms.require_condition_keeper(condition, request.user)
    action = Action("Record a condition as met", f"Say how this was done: {condition}", "Record as met", "Recorded.")
    return _with_reason(request, condition.review.version.workload, action, partial(terms.meet_condition, condition))


def _with_reason(
    request: SignedInRequest, workload: Workload, action: Action, service: Callable[..., object]
) -> HttpResponse:
    act = partial(service, request.user)
    return action_page(request, action, ReasonForm(posted(request)), act, workload.get_absolute_url(), workload)
