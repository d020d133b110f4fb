from django.utils import timezone
from playwright.sync_api import expect

from tests import exports, world
from tests.browser.checks import check_page
from tests.exports import reply, said, tool_result, tool_use

MODEL = "claude-sonnet-4-20250514"


def transcript():
    """Three prompts today, each with two replies of 100,000 input and 1,000 output tokens: $0.63 at list prices."""
    lines, usage = [], {"input_tokens": 100_000, "output_tokens": 1000}
    for number in range(3):
        lines += [
            said("Rename the CONFIDENTIAL module", f"prompt-{number}", second=number * 10),
            reply(f"a{number}", tool_use(f"c{number}", "Edit", path="CONFIDENTIAL.py"), usage=usage, model=MODEL),
            tool_result(f"c{number}", "CONFIDENTIAL"),
            reply(f"b{number}", usage=usage, model=MODEL),
        ]
    today = timezone.now().date()
    return [line | {"timestamp": f"{today}T00:00:{second:02}.000Z"} for second, line in enumerate(lines)]


def look(page, heading):
    expect(page.get_by_role("heading", name=heading, exact=True).first).to_be_visible()
    check_page(page)
    assert "CONFIDENTIAL" not in page.content()


def open_step(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    look(page, title)


def save(page, **answers):
    for label, value in answers.items():
        page.get_by_label(label).first.fill(value)
    page.get_by_role("button", name="Save and continue").click()
    expect(page.get_by_role("heading", name="What a verdict needs")).to_be_visible()


def test_one_transcript_reaches_a_verdict_through_forms_alone(visit, workload, engineer, tmp_path):
    page = visit(workload.get_absolute_url(), engineer)
    look(page, "No evidence yet")
    page.locator("#id_files").set_input_files(exports.write(tmp_path, {"s.jsonl": transcript()}) / "s.jsonl")
    page.get_by_role("button", name="Read these files").click()
    look(page, "What a verdict needs")
    expect(page.locator(".figures")).to_contain_text("606,000")

    open_step(page, "What counts as one task")
    page.get_by_label("Each prompt that the user typed: 3 tasks").check()
    save(page)

    open_step(page, "Outcomes")
    page.get_by_role("link", name="Label them here").click()
    look(page, "Label the tasks")
    for number, label in enumerate(["Yes", "Yes", "No"]):
        page.get_by_role("radiogroup", name=f"task prompt-{number}").get_by_label(label, exact=True).check()
    page.get_by_label("People’s minutes, task prompt-2").fill("30")
    page.get_by_role("button", name="Save the labels").click()
    look(page, "3 of 3 tasks labelled")
    save(page, **{"What made the labels": "Code review"})

    open_step(page, "Prices")
    expect(page.get_by_label("Input, per million tokens").first).to_have_value("3")
    save(page, **{"Price of a tool call": "0"})

    # The draft outlives its window.
    page.close()
    page = visit("/", engineer, phone=True, color_scheme="dark")
    page.get_by_role("link", name="Finish your guided upload").click()
    look(page, "What a verdict needs")

    open_step(page, "People’s time, risk and value")
    amounts = {"Cost of an hour": "60", "Source of the hourly cost": "Rate table", "Value of an acceptable task": "100"}
    save(page, **amounts, **{"Minutes of people’s time": "5", "Remediation cost": "0", "Incident loss": "0"})
    open_step(page, "Baseline")
    save(page, **{"Its cost per attempt": "60", "Its acceptable rate": "90", "Value of an acceptable outcome": "100"})
    open_step(page, "Policy")
    page.get_by_role("link", name="Software changes").click()
    expect(page.get_by_label("Lowest acceptable rate")).to_have_value("70")
    save(page)
    open_step(page, "Attestation of the labels")
    page.get_by_label("How it was checked").first.select_option("human-review")
    save(page, **{"Checked against": "The team’s review guide", "Measured on": str(timezone.now().date())})
    open_step(page, "About this run")
    save(page, **{"Its share of the bill": "1.89"})

    page.get_by_role("link", name="Check your answers").click()
    look(page, "Check your answers")
    page.get_by_role("button", name="Submit for a verdict").click()

    # Two of three is under 70%. They cost $1.89 in tokens and 40 minutes at $60 an hour.
    expect(page.locator(".finding .verdict")).to_have_text("ASSIST")
    case = workload.versions.get().case
    assert (float(case.metrics.total_cost_usd), case.reconciliation.matches) == (41.89, True)
    assert [ground.code for ground in case.grounds] == ["small_sample"]


def test_a_refused_upload_carries_on_with_its_own_column_names(visit, workload, engineer, tmp_path):
    files = world.bundle() | {"export.csv": b"a,b\n1,2\n"}
    files["outcomes.csv"] = files["outcomes.csv"].replace(b"task_id,acceptable", b"Ticket no,QA verdict")
    page = visit(workload.get_absolute_url(), engineer)
    page.locator("#id_bundle").set_input_files(list(world.write_bundle(tmp_path, files).iterdir()))
    page.get_by_role("button", name="Upload and evaluate").click()
    look(page, "This upload was refused")
    page.get_by_role("button", name="Carry on with these files").click()
    look(page, "What a verdict needs")

    open_step(page, "Files")
    page.get_by_role("button", name="Remove export.csv").click()
    page.get_by_role("link", name="Back to the list").click()
    open_step(page, "Columns")
    page.get_by_label("Ticket no").select_option("task_id")
    page.get_by_label("QA verdict").select_option("acceptable")
    save(page)
    page.get_by_role("link", name="Check your answers").click()
    page.get_by_role("button", name="Submit for a verdict").click()

    expect(page.locator(".finding .verdict")).to_have_text("SCALE")
