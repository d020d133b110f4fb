from playwright.sync_api import expect

from tests import delegating, world
from tests.browser.checks import check_page


def test_a_reviewer_follows_a_ground_to_its_event_on_a_phone_in_the_dark(visit, engineering, workload):
    version = world.publish(workload, delegating.bundle())
    page = visit(version.get_absolute_url(), engineering, phone=True, color_scheme="dark")
    check_page(page)

    page.get_by_role("link", name="Every task behind this").first.click()
    check_page(page)
    page.get_by_role("link", name=delegating.AWKWARD_ID).click()

    expect(page.locator("tr", has_text="Not declared")).to_have_count(2)
    check_page(page)


def test_finance_opens_a_figure_then_tries_another_hourly_cost(visit, finance, version):
    page = visit(version.get_absolute_url(), finance)
    page.get_by_role("link", name="$0.578").press("Enter")
    expect(page.get_by_text("Full cost of all tasks ÷ acceptable tasks")).to_be_visible()
    check_page(page)

    page.get_by_role("link", name="Try other assumptions").click()
    page.locator("[name=human_hourly_cost_usd]").fill("150")

    expect(page.locator("#answer")).to_contain_text("SCALE becomes ASSIST")
    expect(page.locator("[name=human_hourly_cost_usd]")).to_be_focused()
    page.reload()
    expect(page.locator("#answer")).to_contain_text("SCALE becomes ASSIST")
    check_page(page)


def test_an_engineer_compares_two_runs(visit, engineer, workload, version):
    world.publish(workload, delegating.cheaper())
    page = visit(f"{version.get_absolute_url()}compare/", engineer)

    page.get_by_label("Refund agent, version 2").check()
    page.get_by_label("Harm allowed").fill("10")
    page.get_by_label("Saving needed").fill("0")
    page.get_by_role("button", name="Compare").click()

    expect(page.get_by_role("heading", name="ADOPT Refund agent, version 2")).to_be_visible()
    check_page(page)


def test_an_engineer_checks_labels_before_proposing_them(visit, engineer, workload, version):
    page = visit("/workloads/refunds/attest/", engineer)
    table = {"name": "labels.csv", "mimeType": "text/csv", "buffer": delegating.labels()}
    page.get_by_label("Labels", exact=True).set_input_files(table)
    page.get_by_label("Reference", exact=True).fill("Support leads")

    page.get_by_role("button", name="Work it out").click()
    expect(page.locator("#result")).to_contain_text("This would be a valid attestation")
    check_page(page)
    page.get_by_role("button", name="Propose it to risk").click()

    expect(page.get_by_text("The attestation is proposed")).to_be_visible()
