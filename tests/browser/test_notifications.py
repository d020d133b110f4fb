import httpx
from playwright.sync_api import expect

from portal.notifications.models import Webhook
from tests import world
from tests.browser.checks import check_page


def test_an_administrator_adds_and_removes_a_webhook(visit, team):
    page = visit("/webhooks/", world.person("Administrator", is_administrator=True), phone=True)
    page.get_by_role("link", name="Add a webhook").click()
    page.get_by_label("Name").fill("#ai-governance")
    page.get_by_label("Team", exact=True).select_option("Support")
    page.get_by_label("Slack").check()
    page.get_by_label("Address").fill("https://127.0.0.1/hook")
    page.get_by_role("button", name="Add webhook").click()
    expect(page.get_by_role("alert").first).to_contain_text("private or link-local")

    page.get_by_label("Address").fill("https://hooks.test/hook")  # Nothing happens here that it would be told of.
    page.get_by_role("button", name="Add webhook").click()
    expect(page.locator("#secret")).to_contain_text("whsec_")
    page.get_by_role("link", name="Done").click()
    check_page(page)
    page.get_by_role("link", name="Remove").click()
    page.get_by_role("button", name="Remove webhook").click()

    expect(page.get_by_text("No webhooks")).to_be_visible()
    assert not Webhook.objects.exists()


def test_a_calendar_link_is_made_and_turned_off(visit, finance):
    page = visit("/inbox/preferences/", finance, color_scheme="dark")
    page.get_by_role("button", name="Make my private link").click()
    link = page.locator("#secret").inner_text()
    assert httpx.get(link, trust_env=False).text.startswith("BEGIN:VCALENDAR")

    page.get_by_role("link", name="Done").click()
    check_page(page)
    page.get_by_role("button", name="Turn it off").click()

    expect(page.get_by_text("no longer works")).to_be_visible()
    assert httpx.get(link, trust_env=False).status_code == 404
