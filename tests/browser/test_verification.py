from playwright.sync_api import expect

from portal.documents.models import Seal
from tests import world
from tests.browser.checks import check_page


def test_a_visitor_checks_a_pdf_and_then_its_code(visit, version):
    approval = world.approve(version)
    world.run_jobs()
    pdf = Seal.objects.get(approval=approval).read_pdf()
    page = visit("/verify/", phone=True)
    check_page(page)

    for content, answer in [(pdf + b" ", "This file cannot be verified"), (pdf, "This approval stands today")]:
        page.locator("[name=pdf]").set_input_files(
            {"name": "case.pdf", "mimeType": "application/pdf", "buffer": content}
        )
        page.get_by_role("button", name="Check the file").click()
        expect(page.get_by_role("heading", name=answer)).to_be_visible()
        check_page(page)
        page.get_by_role("link", name="Check a file or another code").click()

    page.get_by_label("Verification code").fill(approval.code.upper())
    page.get_by_role("button", name="Look up the code").click()
    expect(page.get_by_text("A code cannot show that your copy is unchanged")).to_be_visible()
