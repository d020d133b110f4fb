"""Who may do what to an assumption."""

from portal.accounts.access import require_role
from portal.accounts.models import SIGNING_ROLES, UPLOADING_ROLES, Role, User
from portal.assumptions.models import Kind, Revision
from portal.assumptions.resolution import in_force
from portal.refusals import Forbidden, Refused
from portal.workloads.models import Workload

PROPOSING_ROLES = (Role.ENGINEER, *SIGNING_ROLES)


def require_proposer(user: User, team_id: int | None) -> None:
    """A shared assumption has no team, and takes a role across all of them."""
    require_role(user, team_id, *PROPOSING_ROLES)


def require_rejecter(revision: Revision, user: User) -> None:
    if user.pk == revision.proposed_by_id:
        require_proposer(user, revision.assumption.team_id)
    else:
        require_approver(revision, user)


def require_withdrawable(revision: Revision, user: User) -> None:
    require_role(user, revision.assumption.team_id, Role.RISK)
    if revision.kind != Kind.ATTESTATIONS or revision.state != Revision.State.APPROVED:
        raise Refused("not_withdrawable", "Only an approved attestation can be withdrawn.")


def require_adopter(workload: Workload, kind: Kind, user: User) -> None:
    replaces = kind in in_force(workload)
    require_role(user, workload.team_id, kind.approver, *(() if replaces else UPLOADING_ROLES))


def require_approver(revision: Revision, user: User) -> None:
    assumption, proposer = revision.assumption, revision.proposed_by
    if user.pk == proposer.pk:
        raise Forbidden("own_proposal", f"You proposed {revision}, so someone else must approve it.")
    # In a small company the approving role has one holder, so the other signer approves what that one proposes.
    combined = user.may_combine_roles or proposer.may_combine_roles
    stands_in = combined and assumption.approver in proposer.roles_in(assumption.team_id)
    require_role(user, assumption.team_id, *(SIGNING_ROLES if stands_in else [assumption.approver]))
