import pytest
from django.utils import timezone

from portal.accounts.models import Role
from portal.board.meetings import call_meeting
from portal.workloads.services import create_workload
from tests import world


@pytest.fixture
def chair(db):
    """Of all teams."""
    return world.person("Chair", None, Role.CHAIR)


@pytest.fixture
def other_version(outsider):
    team = outsider.grants.first().team
    return world.publish(create_workload(outsider, team, "payroll", "Payroll agent"))


@pytest.fixture
def meeting(chair, version, other_version):
    """Today, with a version of each of two teams."""
    return call_meeting(chair, "Review board", timezone.localdate())
