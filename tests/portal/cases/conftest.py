import pytest
from django.urls import reverse

from tests import delegating, world


@pytest.fixture
def delegated(workload):
    return world.publish(workload, delegating.bundle())


@pytest.fixture
def page(client, finance):
    """Finance opens a page of a version."""
    client.force_login(finance)

    def get(name, version, headers=None, **query):
        return client.get(
            reverse(f"cases:{name}", args=[version.workload.slug, version.number]), query, headers=headers
        )

    return get


@pytest.fixture
def api(finance):
    """Finance asks the API about a version."""
    client = world.api_client(finance)

    def get(name, version, **query):
        return client.get(reverse(f"api:{name}", args=[version.workload.slug, version.number]), query)

    return get
