"""No test here connects to anything but its own receiver, or asks a name server anything."""

import json
import socket
import ssl
from datetime import timedelta
from ipaddress import ip_network

import httpx
import pytest
import trustme
from standardwebhooks import Webhook as Verifier

from portal.accounts.models import Team
from portal.jobs.runner import run_pending
from portal.notifications.following import follow_trail
from portal.notifications.models import Delivery, Notice
from portal.notifications.webhooks import bodies, services
from portal.notifications.webhooks.addresses import is_public, permitted_addresses
from portal.reviews import threads
from portal.reviews.models import Anchor
from portal.trail.models import Event
from tests import world
from tests.processes.receivers import Receiver

NAME = "hooks.test"


@pytest.fixture(autouse=True)
def answers(monkeypatch):
    """What NAME resolves to, one list of addresses for each time that it is asked."""
    answers, real = [], socket.getaddrinfo

    def resolve(host, port, *arguments, flags=0, **options):
        named = host in (NAME, NAME.encode()) and not flags & socket.AI_NUMERICHOST
        hosts = answers.pop(0) if named else [host]
        flags |= 0 if host == b"localhost" else socket.AI_NUMERICHOST
        return [entry for each in hosts for entry in real(each, port, *arguments, flags=flags, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    return answers


@pytest.fixture
def receiver(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.0/8")]
    with Receiver() as receiver:
        yield receiver


@pytest.fixture
def add(administrator):
    return lambda url, team=None: services.add_webhook(administrator, "Channel", "json", url, team)


@pytest.fixture
def attempt(administrator):
    def error_of_a_test(webhook):
        delivery = services.send_test(webhook, administrator)
        run_pending("webhook")
        return Delivery.objects.get(pk=delivery.pk).error

    return error_of_a_test


def test_a_teams_news_is_posted_once_and_the_reference_library_accepts_its_signature(receiver, add, workload, risk):
    webhook = add(receiver.url, workload.team)
    add(receiver.url, Team.objects.get(slug="other"))
    threads.open_thread(world.publish(workload), risk, Anchor.CASE, "", "This is for no channel.")
    for _ in range(2):
        follow_trail()
        run_pending("webhook")

    ((headers, body),) = receiver.posts
    posted = Verifier(webhook.secret).verify(body, dict(headers))
    assert (posted["type"], posted["data"]["workload"]) == ("version.waiting", "refunds")


@pytest.mark.parametrize("status", [500, 307])
def test_a_failure_is_retried_under_the_same_id_and_no_redirect_is_followed(receiver, add, attempt, clock, status):
    receiver.status = status
    assert attempt(add(receiver.url)) == f"127.0.0.1 answered with the status {status}."

    receiver.status = 204
    for _ in range(2):
        clock.shift(timedelta(minutes=1))
        run_pending("webhook")
    first, second = (headers["webhook-id"] for headers, _ in receiver.posts)
    assert first == second
    assert Delivery.objects.get(error="").sent_at


def test_a_name_that_leads_inside_gets_no_connection(receiver, settings, add, attempt, answers):
    settings.WEBHOOK_NETWORKS = []
    answers.append(["127.0.0.1"])

    assert "private or link-local" in attempt(add(f"https://{NAME}:{receiver.server_port}/"))
    assert receiver.connections == 0


def test_the_address_checked_is_the_one_connected_to_and_the_certificate_is_the_names(
    settings, add, attempt, answers, monkeypatch, tmp_path
):
    settings.WEBHOOK_NETWORKS = [ip_network("127.0.0.1/32")]
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(NAME).configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    answers.append(["127.0.0.1"])  # A second look-up would find no answer.

    with Receiver(tls) as receiver:
        assert attempt(add(f"https://{NAME}:{receiver.server_port}/")) == ""
        assert "could not be reached" in attempt(add(f"https://127.0.0.1:{receiver.server_port}/"))

    assert [headers["Host"] for headers, _ in receiver.posts] == [f"{NAME}:{receiver.server_port}"]


def test_one_private_address_among_a_names_is_enough_to_refuse_it(answers):
    answers.append(["1.1.1.1", "10.0.0.1"])

    with world.refused("bad_address"):
        permitted_addresses(httpx.URL(f"https://{NAME}/"))


def test_which_addresses_are_public():
    inside = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 192.168.0.1 224.0.0.1 255.255.255.255"
    inside_6 = ":: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: fd00::1 fe80::1 fec0::1 ff02::1"

    assert [address for address in f"{inside} {inside_6}".split() if is_public(address)] == []
    assert is_public("1.1.1.1")
    assert is_public("2606:4700::1")


def test_a_plainly_bad_address_is_refused_as_it_is_entered(add):
    inside = ["https://127.0.0.1/", "https://[::1]/", "https://localhost/", "https://169.254.1.1/", "https://0x7f.1/"]
    malformed = [f"http://{NAME}/", f"https://a:b@{NAME}/", f"https://{NAME}:99999/", "file:///etc/hosts", NAME]
    for url in inside + malformed:
        with world.refused("bad_address"):
            add(url)


def test_peoples_words_stay_text_in_slack_and_teams():
    words = "<!channel> [pay](https://example.com) & *so*"
    notice = Notice(title=words, detail=words, path="/")

    slack = bodies.slack(notice)
    escaped = "&lt;!channel&gt; [pay](https://example.com) &amp; *so*"
    assert (slack["text"], slack["mrkdwn"]) == (escaped, False)
    assert slack["blocks"][0]["text"] == slack["blocks"][1]["elements"][0]
    assert slack["blocks"][0]["text"] == {"type": "plain_text", "text": escaped, "emoji": False}

    card = bodies.teams(notice)["attachments"][0]["content"]
    assert [(run["type"], run["text"]) for block in card["body"] for run in block["inlines"]] == [
        ("TextRun", words)
    ] * 2


def test_the_api_is_for_administrators_and_never_repeats_a_secret(receiver, administrator, risk):
    new = {"name": "Channel", "format": "slack", "url": receiver.url, "team": "support"}
    api, other = world.api_client(administrator), world.api_client(risk)
    assert other.post("/api/v1/webhooks/", new).status_code == 403

    added = api.post("/api/v1/webhooks/", new).json()
    path = f"/api/v1/webhooks/{added['id']}/"
    assert other.get(path).status_code == other.post(f"{path}deliveries/").status_code == 404
    assert api.post(f"{path}deliveries/").status_code == 202
    shown = json.dumps([api.get(path).json(), list(Event.objects.values_list("data"))])
    assert added["secret"] not in shown
    assert "private-path" not in shown

    assert api.delete(path).status_code == 204
    run_pending("webhook", raise_errors=True)
    assert receiver.posts == []
