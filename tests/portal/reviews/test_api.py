from django.utils import timezone

from portal.accounts.models import Role
from tests.world import api_client, approve, propose, sign

WORKLOAD = "/api/v1/workloads/refunds/"
REVIEW = f"{WORKLOAD}versions/1/review/"


def test_a_reviewer_proposes_terms_against_the_digest_they_read(version, finance, engineer):
    api = api_client(finance)
    review = api.get(REVIEW).json()
    condition = {"text": "Add an alert", "owner": engineer.email, "due_on": str(timezone.localdate())}
    terms = {"decision": "SCALE", "population": "Refunds", "monthly_volume_ceiling": 10, "conditions": [condition]}

    proposed = api.put(REVIEW, {"seen": review["digest"], **terms}).json()
    stale = api.put(REVIEW, {"seen": review["digest"], **terms})

    assert review["signable_as"] == ["SCALE", "ASSIST", "STOP"]
    assert condition.items() <= proposed["conditions"][0].items()
    assert (stale.status_code, stale.json()["code"]) == (409, "stale_page")


def test_a_signature_is_withdrawn_and_a_version_rejected(version, risk):
    api = api_client(risk)
    propose(version)
    sign(version, Role.RISK)

    assert api.post(f"{REVIEW}withdraw-signature/", {"role": "risk"}).json()["signatures"][0]["voided_at"]
    assert api.post(f"{REVIEW}reject/", {"role": "finance", "reason": "No"}).json()["code"] == "role_required"
    assert api.post(f"{REVIEW}reject/", {"role": "risk", "reason": "No"}).json()["state"] == "rejected"


def test_a_thread_is_opened_answered_and_resolved(version, finance, engineer):
    api = api_client(finance)
    question = {"anchor": "figure", "key": "total_cost_usd", "body": "Why?", "blocking_role": "finance"}
    opened = api.post(f"{WORKLOAD}versions/1/threads/", question).json()
    thread = f"{WORKLOAD}threads/{opened['id']}/"

    api_client(engineer).post(f"{thread}comments/", {"body": "Four escalations."})
    api.post(f"{thread}resolve/")

    read = api.get(thread).json()
    assert (read["value_then"], read["resolved_by"]) == ("$20.80", finance.email)
    assert [comment["body"] for comment in read["comments"]] == ["Why?", "Four escalations."]


def test_a_suspension_shows_at_once_and_is_lifted(version, risk):
    approve(version)
    api = api_client(risk)

    api.post(f"{WORKLOAD}suspend/", {"reason": "Incident"})
    assert api.get(WORKLOAD).json()["standing"] == "suspended"

    [suspension] = api.get(f"{WORKLOAD}approvals/").json()["results"][0]["suspensions"]
    api.post(f"{WORKLOAD}suspensions/{suspension['id']}/lift/", {"reason": "Not ours"})
    assert api.get(WORKLOAD).json()["standing"] == "valid"
