import json

from playwright.sync_api import expect

from tests import purchasing, world
from tests.browser.checks import check_page


def test_a_reviewer_follows_an_alarm_to_its_transaction_and_confirms_it(visit, workload, risk):
    version = world.publish(workload, purchasing.bundle(max_alarms=0))
    page = visit(version.get_absolute_url(), risk)

    page.locator("#decision-quality").get_by_role("link", name="buyer", exact=True).click()
    page.get_by_label("Show").select_option("diverging")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("1 to 25 of 35")).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="t0056").click()
    expect(page.get_by_role("heading", name="$165.00 with acme")).to_be_visible()
    page.get_by_role("button", name="Confirm these scores").click()
    expect(page.get_by_text("Confirmed 1 transaction")).to_be_visible()
    check_page(page)
    page.get_by_role("link", name="Decision quality").click()
    check_page(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download as JSON Lines").click()

    assert json.loads(download.value.path().read_text())["transaction_id"] == "t0056"
