import pytest

from portal.cases.models import Recheck
from portal.cases.work import recheck_signed_cases
from portal.jobs.models import Job
from portal.reviews.models import Approval
from portal.workloads.models import Version
from tests import world


def as_an_earlier_release_left_it(version, **fields):
    Version.objects.filter(pk=version.pk).update(contract_digest="0" * 64, **fields)


@pytest.fixture
def signed(version):
    world.approve(version)
    Job.objects.filter(kind="seal").delete()
    return version


def test_an_unchanged_contract_needs_no_work(api, signed):
    recheck_signed_cases()

    assert api("contract", signed).json()["state"] == "unchanged"
    assert not Job.objects.filter(kind="recheck").exists()


def test_a_signed_case_is_judged_once_under_a_new_contract(api, signed):
    as_an_earlier_release_left_it(signed)
    assert api("contract", signed).json()["state"] == "pending"

    for _ in range(2):
        recheck_signed_cases()
        recheck_signed_cases()
        world.run_jobs()

    assert api("contract", signed).json()["state"] == "same_verdict"
    assert Recheck.objects.count() == Job.objects.filter(kind="recheck").count() == 1


def test_another_verdict_is_shown_and_the_approval_stands(page, signed):
    as_an_earlier_release_left_it(signed, verdict="ASSIST")
    recheck_signed_cases()
    world.run_jobs()

    text = page("case", signed).text

    assert "today’s rules would not give this verdict" in text
    assert "They give SCALE." in text
    assert Approval.objects.with_standing().get().standing == "valid"
