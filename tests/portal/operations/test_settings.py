import subprocess
import sys

import pytest
from aiosmtpd.controller import Controller

from tests.processes.portal import ROOT, Portal
from tests.processes.running import free_port


def manage(folder, *arguments, **settings):
    environment = Portal(folder).environment(**settings)
    command = [sys.executable, ROOT / "manage.py", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)


def test_an_https_deployment_passes_djangos_checks_and_needs_no_new_migration(tmp_path):
    check = manage(tmp_path, "check", "--deploy", "--fail-level", "WARNING", URL="https://sign.example.com")
    assert check.returncode == 0, check.stderr

    migrations = manage(tmp_path, "makemigrations", "--check", "--dry-run")
    assert migrations.returncode == 0, migrations.stdout


@pytest.mark.parametrize(
    ("name", "value"),
    [("URL", "sign.example.com"), ("JOB_SECONDS", "ten"), ("RETENTION_DAYS", "0"), ("DATABASE_URL", "mysql://db")],
)
def test_a_bad_setting_is_refused_by_name(tmp_path, name, value):
    message = Portal(tmp_path).run("migrate", expect=2, **{name: value}).stderr

    assert message.startswith(f"COUNTERSIGN_{name} must")


def test_mail_reaches_the_configured_server(tmp_path):
    received = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            received.append((envelope.mail_from, envelope.rcpt_tos))
            return "250 OK"

    server = Controller(Handler(), hostname="127.0.0.1", port=free_port())
    server.start()
    try:
        mail = {"MAIL_URL": f"smtp://127.0.0.1:{server.port}", "MAIL_FROM": "Countersign <sign@example.com>"}
        manage(tmp_path, "sendtestemail", "risk@example.com", **mail)
    finally:
        server.stop()

    assert received == [("sign@example.com", ["risk@example.com"])]


def test_pages_allow_no_inline_or_foreign_code(db, client):
    policy = set(client.get("/accounts/login/")["Content-Security-Policy"].split("; "))

    assert {"default-src 'none'", "script-src 'self'", "style-src 'self'", "frame-ancestors 'none'"} < policy
