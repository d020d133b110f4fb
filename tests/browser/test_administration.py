import json
from datetime import timedelta

import pytest
from oidc_provider_mock import User as Subject
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from portal.accounts.models import Role
from tests import world
from tests.browser.checks import check_page
from tests.processes.attachment import attached
from tests.processes.portal import LEAN, Portal


def press(page, name, role="button"):
    """Check the page that is being left, too."""
    check_page(page)
    with page.expect_navigation():
        page.get_by_role(role, name=name, exact=True).first.click()


def test_a_company_sets_itself_up_with_no_mail_server(visit, db):
    page = visit("/teams/", world.person("Administrator", is_administrator=True))
    press(page, "Add a team", "link")
    page.get_by_label("Name", exact=True).fill("Claims")
    press(page, "Add team")
    press(page, "Claims", "link")
    press(page, "Invite someone", "link")
    page.get_by_label("Full name").fill("New Reviewer")
    page.get_by_label("E-mail address").fill("new@example.com")
    page.get_by_label("Finance reviewer").check()
    press(page, "Invite")

    newcomer = visit(page.locator("#secret").inner_text(), phone=True, color_scheme="dark")
    for label in ("Password", "Password again"):
        newcomer.get_by_label(label, exact=True).fill(world.PASSWORD)
    press(newcomer, "Join")
    newcomer.goto("/profile/")
    expect(newcomer.get_by_text("Finance reviewer in Claims")).to_be_visible()
    press(newcomer, "Manage tokens", "link")
    press(newcomer, "Make a token", "link")
    newcomer.get_by_label("Name").fill("Pipeline")
    press(newcomer, "Make token")

    press(page, "Done", "link")
    press(page, "People", "link")
    press(page, "New Reviewer", "link")
    press(page, "Deactivate", "link")
    press(page, "Deactivate")
    press(page, "Audit trail", "link")
    expect(page.get_by_text("Administrator deactivated New Reviewer.")).to_be_visible()
    check_page(page)
    newcomer.goto("/")
    expect(newcomer.get_by_role("heading", name="Sign in")).to_be_visible()
    check_page(newcomer)


class TestSingleSignOn:
    @pytest.fixture
    def portal(self, tmp_path, django_db_blocker):
        claims = {"email": "controller@example.com", "name": "Controller", "groups": ["controllers"]}
        with run_server_in_thread(user_claims=[Subject(sub="controller", claims=claims)]) as provider:
            settings = {
                "OIDC_ISSUER": f"http://localhost:{provider.server_port}",
                "OIDC_CLIENT_ID": "countersign",
                "OIDC_CLIENT_SECRET": "secret",
                "OIDC_GROUPS": json.dumps({"controllers": ["finance"]}),
            }
            with Portal(tmp_path, **settings, **LEAN) as portal:
                portal.serve()
                with django_db_blocker.unblock(), attached(portal):
                    yield portal

    def test_a_reviewer_signs_after_confirming_at_the_provider(self, visit, portal, version):
        world.propose(version)
        page = visit("/workloads/refunds/versions/1/decision/sign/finance/")
        # The mock's form would fetch its stylesheet from the internet.
        page.route(lambda url: not url.startswith(("http://localhost:", portal.url)), lambda route: route.abort())
        press(page, "Sign in with single sign-on", "link")
        page.get_by_role("button", name="controller").click()
        expect(page.get_by_role("button", name="Sign as Controller")).to_be_visible()

        portal.clock.advance(timedelta(minutes=6))
        press(page, "Sign as Controller")
        assert not world.review_of(version).signatures.exists()
        press(page, "Confirm with single sign-on", "link")
        page.get_by_role("button", name="controller").click()
        expect(page.get_by_role("button", name="Sign as Controller")).to_be_visible()
        press(page, "Sign as Controller")

        assert world.review_of(version).signatures.get(role=Role.FINANCE).signer_name == "Controller"
