"""Chromium against a running portal, with its real web server, workers and scheduler.

Here `db` is that portal's database, so the shared fixtures and tests/world.py build what the pages show.

    def test_finance_sees_the_case(visit, finance, version):
        page = visit(version.get_absolute_url(), finance)
        check_page(page)  # From tests/browser/checks.py.

`portal.clock.advance(timedelta(days=30))` moves the time in all its processes and in the test.
For other settings, or the demo, start a `Portal` of your own and override the `portal` fixture.
"""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests import world
from tests.processes.attachment import attached, empty
from tests.processes.portal import LEAN, Portal

DESKTOP, PHONE = {"width": 1280, "height": 900}, {"width": 375, "height": 740}
PATIENCE_MS = 30_000


@pytest.fixture(scope="session")
def idle_portals():
    portals = []
    yield portals
    for portal in portals:
        portal.kill()


@pytest.fixture
def portal(idle_portals, tmp_path_factory, django_db_blocker):
    """Empty at the start of each test. Its processes serve the next test too, unless its clock was moved."""
    if not idle_portals:
        idle_portals.append(Portal(tmp_path_factory.mktemp("portal"), **LEAN))
        idle_portals[0].serve()
    portal = idle_portals[0]
    with django_db_blocker.unblock(), attached(portal):
        empty()
        yield portal
    if portal.clock.moved:
        idle_portals.pop().kill()


@pytest.fixture
def db(portal):
    return None


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, which other modules' tests must not inherit."""
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    assert program, "Chromium is not installed. `make test` installs it."
    expect.set_options(timeout=PATIENCE_MS)
    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, portal):
    """Open a path in a window of its own, signed in through the real form if a person is given.

    Other options are Playwright's, such as `color_scheme="dark"`. A script error, a breach of the content
    security policy or a server error in any window fails the test.
    """
    windows, faults = [], []

    def open_page(path="/", user=None, password=world.PASSWORD, phone=False, **options):
        windows.append(browser.new_context(base_url=portal.url, viewport=PHONE if phone else DESKTOP, **options))
        page = windows[-1].new_page()
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("response", lambda answer: answer.status >= 500 and faults.append(f"{answer.status} {answer.url}"))
        if user:
            page.goto("/accounts/login/")
            page.locator("[name=login]").fill(getattr(user, "email", user))
            page.locator("[name=password]").fill(password)
            with page.expect_navigation():
                page.locator("[name=password]").press("Enter")
        page.goto(path)
        return page

    yield open_page
    for window in windows:
        window.close()
    assert not faults, portal.log[-4000:]
