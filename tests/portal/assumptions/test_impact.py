import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from assurance.assumptions import Allocation
from portal.accounts.models import Role
from portal.assumptions import impact, lookups, services
from portal.assumptions.models import Assumption, Kind, Revision
from portal.reviews.models import Approval
from portal.workloads.services import create_workload
from tests import world
from tests.forms import form_values


def hourly(cost):
    return Allocation(human_hourly_cost_usd=cost, sources={"labor": "Rate table"})


@pytest.fixture
def controller(db):
    return world.person("Controller", None, Role.FINANCE)


@pytest.fixture
def analyst(db):
    return world.person("Analyst", None, Role.FINANCE)


@pytest.fixture
def labour(workload, controller, analyst):
    revision = services.propose(Assumption(kind=Kind.ALLOCATION, name="Labour"), analyst, hourly(60), "Payroll")
    services.approve(revision, controller)
    services.adopt(workload, revision.assumption, controller)
    return revision.assumption


def previewed(labour, analyst, cost):
    revision = services.propose(labour, analyst, hourly(cost), "Payroll")
    impact.ensure_preview(revision)
    world.run_jobs("preview")
    return revision


def test_the_preview_names_the_verdicts_approvals_and_signatures_at_stake(workload, labour, controller, analyst):
    world.approve(world.publish(workload))
    other = create_workload(workload.owner, workload.team, "returns", "Returns agent")
    services.adopt(other, labour, controller)
    half_signed = world.publish(other, world.bundle(acceptable=40, batch="b"))
    world.propose(half_signed)
    world.sign(half_signed, Role.ENGINEERING)

    # 20 minutes at $240 an hour and $0.80 of tokens, over 36 outcomes, is $2.24: past the limit of $2.
    revision = previewed(labour, analyst, 240)

    found = lookups.impacts(controller, revision)
    assert [(one.version.workload, one.verdict, one.suspends) for one in found] == [
        (workload, "ASSIST", True),
        (other, "SCALE", False),
    ]
    assert lookups.impact_totals(found) == {"workloads": 2, "verdicts": 1, "suspensions": 1, "signatures": 1}
    assert workload.versions.count() == 1

    impact.approve_previewed(revision, controller, impact.token(revision))
    world.run_jobs("reevaluate")

    assert workload.versions.first().verdict == "ASSIST"
    assert Approval.objects.with_standing().get().standing == "suspended"
    assert not world.review_of(half_signed).signatures.standing()


def test_approval_waits_for_a_preview_of_evidence_that_came_since(workload, labour, controller, analyst):
    world.publish(workload)
    revision = previewed(labour, analyst, 70)
    seen = impact.token(revision)
    world.publish(workload, world.bundle(batch="b"))

    with world.refused("stale_page"):
        impact.approve_previewed(revision, controller, seen)
    assert impact.ensure_preview(revision)
    world.run_jobs("preview")
    with world.refused("stale_page"):
        impact.approve_previewed(revision, controller, seen)


def test_the_preview_hides_other_teams_workloads(client, workload, labour, analyst, outsider):
    world.publish(workload)
    revision = previewed(labour, analyst, 240)
    client.force_login(outsider)

    page = client.get(revision.get_absolute_url()).text
    listed = world.api_client(outsider).get(reverse("api:impact", args=[labour.pk, revision.number])).json()

    assert "$240" in page
    assert workload.name not in page
    assert listed["results"] == []


def test_a_proposal_from_the_page_keeps_its_source_and_attachment(client, labour, analyst):
    client.force_login(analyst)
    url = reverse("assumptions:revise", args=[labour.pk])
    typed = form_values(client.get(url)) | {"allocation-human_hourly_cost_usd": "55", "source": "New table"}

    page = client.post(url, typed | {"attachments": SimpleUploadedFile("rates.html", b"<b>55")}, follow=True)

    revision = labour.revisions.first()
    assert (revision.state, revision.source, revision.document) == ("proposed", "New table", hourly(55))
    assert "Loosened" in page.text
    assert "Approve this version" not in page.text
    attached = client.get(reverse("assumptions:attachment", args=[labour.pk, 2, revision.attachments.get().pk]))
    assert (attached.getvalue(), attached["Content-Type"]) == (b"<b>55", "application/octet-stream")


def test_the_api_proposes_and_previews_but_cannot_swap(workload, labour, controller, analyst):
    world.publish(workload)
    api, url = world.api_client(analyst), f"/api/v1/assumptions/{labour.pk}/versions/"

    typo = api.post(url, {"document": {"human_hourly_cost": 1}, "source": "s"}, format="json")
    made = api.post(url, {"document": {"human_hourly_cost_usd": 240.1}, "source": "s"}, format="json")

    assert "human_hourly_cost_usd" in typo.json()["detail"]
    assert made.json()["document"]["human_hourly_cost_usd"] == "240.1"
    assert api.get(f"{url}2/impact/").status_code == 202
    world.run_jobs("preview")
    assert api.get(f"{url}2/impact/").json()["results"][0]["verdict"] == "ASSIST"
    swap = api.post(f"/api/v1/workloads/{workload.slug}/assumptions/", {"assumption": labour.pk}, format="json")
    assert swap.json()["code"] == "approval_needed"
    assert api.post(f"{url}2/reject/", {"reason": "A slip"}, format="json").status_code == 204
    assert labour.revisions.first().state == Revision.State.REJECTED
