from datetime import timedelta

from playwright.sync_api import expect

from tests.browser.checks import check_page


def test_the_home_page_lists_a_workload(visit, engineer, workload):
    page = visit("/", engineer, phone=True)

    expect(page.get_by_role("link", name="Refund agent").first).to_be_visible()
    check_page(page)


def test_a_session_ends_overnight(visit, portal, engineer):
    page = visit("/", engineer)
    expect(page.get_by_role("heading", name="Sign in")).to_have_count(0)

    portal.clock.advance(timedelta(hours=13))
    page.reload()

    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
