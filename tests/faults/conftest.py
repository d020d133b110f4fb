"""One production deployment for these tests to break: PostgreSQL, Redis, S3, and a process for each part."""

from contextlib import ExitStack

import pytest

from portal.operations import integrity
from tests.faults.production import Production
from tests.processes.attachment import attached, empty
from tests.processes.servers import S3, Postgres, Redis
from tests.processes.visitor import Visitor


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="session")
def s3():
    with S3() as server:
        yield server


@pytest.fixture(scope="session")
def deployment(tmp_path_factory, postgres, redis, s3):
    settings = {"DATABASE_URL": postgres.new_database(), "BROKER_URL": redis.url, **s3.new_bucket()}
    with Production(tmp_path_factory.mktemp("production"), **settings) as portal:
        portal.run("migrate")
        yield portal


@pytest.fixture
def portal(deployment, django_db_blocker):
    """Whole and empty before each test, and intact after it."""
    deployment.start_missing_parts()
    with django_db_blocker.unblock(), attached(deployment):
        empty()
        yield deployment
        assert list(integrity.faults()) == []


@pytest.fixture
def db(portal):
    return None


@pytest.fixture
def visit(portal):
    with ExitStack() as stack:

        def sign_in(user):
            visitor = Visitor(portal.url, user)
            stack.callback(visitor.close)
            return visitor

        yield sign_in
