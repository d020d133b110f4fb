import json
import logging
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from portal.jobs import pulse
from portal.operations.logs import Formatter
from portal.operations.readiness import require_ready
from tests import world


def test_health_needs_a_worker_that_answered_lately(db, client):
    assert client.get("/healthz").status_code == 503

    pulse.record("quick")
    assert client.get("/healthz", HTTP_HOST="10.0.0.5").status_code == 200

    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        assert client.get("/healthz").json() == {"database": True, "storage": True, "worker": False}


@pytest.mark.parametrize(("token", "sent"), [("", "Bearer "), ("secret", "Bearer other"), ("secret", "")])
def test_metrics_need_their_token(client, settings, token, sent):
    settings.METRICS_TOKEN = token

    assert client.get("/metrics", HTTP_AUTHORIZATION=sent).status_code == 401


def test_metrics_count_work_and_approvals(client, settings, version):
    settings.METRICS_TOKEN = "secret"
    world.approve(version)

    text = client.get("/metrics", HTTP_AUTHORIZATION="Bearer secret").text

    families = text_string_to_metric_families(text)
    values = {(sample.name, *sample.labels.values()): sample.value for family in families for sample in family.samples}
    assert values["countersign_approvals", "valid"] + values["countersign_approvals", "expiring"] == 1
    assert values["countersign_approvals_unsealed",] == 1
    assert values["countersign_jobs", "quick", "waiting"] >= 1
    assert values["countersign_job_run_seconds", "evaluate"] > 0
    assert values["countersign_worker_up", "large"] == 0


def test_a_log_line_is_json_and_quotes_no_exception():
    try:
        try:
            int("card " + "4111")
        except ValueError as error:
            raise KeyError("patient " + "Smith") from error
    except KeyError as error:
        record = logging.LogRecord("portal", logging.ERROR, "", 0, "Failed: %s", (error,), (KeyError, error, None))

    line = Formatter().format(record)

    assert "card 4111" not in line
    assert "Smith" not in line
    assert {"KeyError", "ValueError"} < set(json.loads(line)["error"])


def test_a_request_is_logged_by_its_route_so_no_secret_in_its_address_is(db, client, caplog):
    client.get("/verify/secret-code/?token=secret-token")

    (line,) = [Formatter().format(record) for record in caplog.records if record.name.startswith("portal")]
    assert json.loads(line)["route"] == "/verify/<slug:code>/"
    assert "secret" not in line


def test_a_second_machine_with_its_own_generated_secret_is_refused(db, settings):
    require_ready()
    settings.SECRET_KEY = "another" * 10

    with world.refused("another_secret"):
        require_ready()
