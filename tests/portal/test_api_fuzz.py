"""Schemathesis over the whole API, in this process. FUZZ_EXAMPLES=200 searches harder, and at random.

Each request is rolled back and no worker runs, so nothing that it queues is ever sent anywhere.
"""

import os
from datetime import timedelta

import pytest
import schemathesis
from django.apps import apps
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from django.utils import timezone
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from portal.accounts.invitations import invite
from portal.accounts.models import Role
from portal.accounts.tokens import issue_token
from portal.assumptions import services as assumptions
from portal.board.meetings import call_meeting
from portal.notifications.following import follow_trail
from portal.notifications.webhooks.services import add_webhook
from portal.quality.tokens import issue_agent_token
from portal.quality.training import confirm
from portal.reviews import standing, threads
from portal.reviews.models import Anchor
from portal.reviews.terms import NewCondition
from portal.wsgi import application
from tests import purchasing, world

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))


@pytest.fixture
def everyone(engineering, finance, risk):
    return world.person("Everyone", None, *Role, is_administrator=True)


@pytest.fixture
def real(workload, engineer, everyone):
    """By the name of a parameter or field, a value that exists. Without these, nearly every answer is a 404."""
    today = timezone.localdate()
    version = world.publish(workload, purchasing.bundle(purchasing.orders(40)))
    approval = world.approve(version, "ASSIST", conditions=(NewCondition("Add an alert", everyone, today),))
    latest = world.publish(workload, purchasing.bundle())
    threads.open_thread(latest, everyone, Anchor.CASE, "", "Why?")
    standing.suspend(workload, everyone, "A complaint.")
    confirm(latest, everyone, ["t0001"])
    proposal = assumptions.propose(workload, engineer, version.case.assumptions.baseline, "A survey")
    issue_agent_token(workload, engineer, "buyer", today)
    invite(everyone, "new@example.com", "New", [Role.VIEWER], None)
    add_webhook(everyone, "Channel", "json", "https://hooks.test/", None)
    call_meeting(everyone, "Review", today)
    follow_trail()
    last_rows = {
        f"{model._meta.model_name}_id": model._base_manager.order_by("pk").last() for model in apps.get_models()
    }
    return {name: row.pk for name, row in last_rows.items() if row} | {
        "assumption_id": proposal.assumption_id,
        "notification_id": everyone.notifications.first().pk,
        "person_id": last_rows["grant_id"].user_id,
        "token_id": last_rows["agenttoken_id"].pk,
        "slug": workload.slug,
        "workload": workload.slug,
        "number": latest.number,
        "version": latest.number,
        "kind": "baseline",
        "code": approval.code,
        "team": workload.team.slug,
        "owner": engineer.email,
        "seen": latest.review.digest(),
        "task_id": "a001",
        "agent_id": "buyer",
        "candidates": [f"{workload.slug}:1"],
        **dict.fromkeys(["due_on", "expires_on", "held_on"], str(today + timedelta(1))),
    }


@pytest.fixture
def connection_kept_open():
    """As Django's own test client does, since the test's data is in this connection's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@pytest.mark.usefixtures("connection_kept_open")
@pytest.mark.filterwarnings("ignore::hypothesis.errors.HypothesisWarning")
def test_no_input_causes_a_server_error(real, everyone):
    headers = {"Authorization": f"Bearer {issue_token(everyone, 'fuzz', None)[1]}"}
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application, headers=headers)
    operations = [result.ok() for result in schema.get_all_operations()]
    faults, succeeded = {}, set()

    def search(operation):
        @settings(
            max_examples=EXAMPLES or 4,
            derandomize=not EXAMPLES,
            database=None,
            deadline=None,
            phases=[Phase.generate],
            suppress_health_check=list(HealthCheck),
        )
        @given(
            st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)), st.data()
        )
        def send(case, data):
            for part in (case.path_parameters, case.query, case.body):
                for name in sorted(real.keys() & part.keys()) if isinstance(part, dict) else ():
                    if data.draw(st.integers(0, 7)) < 7:
                        part[name] = real[name]
            with transaction.atomic():
                status = case.call(headers=headers).status_code
                transaction.set_rollback(True)
            if status >= 500:
                faults[operation.label] = (case.path_parameters, case.query, case.body)
            elif status < 300:
                succeeded.add(operation.label)

        send()

    for operation in operations:
        search(operation)

    assert faults == {}
    assert len(succeeded) > len(operations) / 2, "Too few requests got past the look-ups and the validation."
