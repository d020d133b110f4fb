from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from portal.quality.tokens import issue_agent_token
from tests import purchasing, world


@pytest.fixture
def version(workload):
    return world.publish(workload, purchasing.bundle())


@pytest.fixture
def issued(version, workload, engineer):
    return issue_agent_token(workload, engineer, "buyer", timezone.localdate() + timedelta(days=30))


@pytest.fixture
def agent(issued):
    return APIClient(headers={"Authorization": f"Bearer {issued[1]}"})
