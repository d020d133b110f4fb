import pytest
from django.utils import timezone

from portal.accounts.models import Role
from portal.notifications.following import follow_trail
from portal.notifications.models import Notification
from tests import world


@pytest.fixture(autouse=True)
def reviewers(engineering, finance, risk, outsider):
    return {engineering, finance, risk}


@pytest.fixture
def chair(team):
    return world.holder(team, Role.CHAIR)


@pytest.fixture
def administrator(db):
    return world.person("Administrator", is_administrator=True)


@pytest.fixture
def news(db):
    """Call it for who was told what since the last call, as {kind: people}."""
    seen = set()

    def since_last_call():
        follow_trail()
        told = {}
        for notification in Notification.objects.exclude(pk__in=seen):
            assert notification.user not in told.setdefault(notification.notice.kind, set())
            told[notification.notice.kind].add(notification.user)
            seen.add(notification.pk)
        return told

    return since_last_call


@pytest.fixture
def clock(time_machine):
    """It starts at noon, so that no test straddles a day or a digest."""
    time_machine.move_to(timezone.now().replace(hour=12, minute=0))
    return time_machine
