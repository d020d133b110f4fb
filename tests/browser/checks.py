"""What every page must pass."""

from axe_playwright_python.sync_playwright import Axe

# To preload a stylesheet, axe copies it into an inline one, which the content security policy forbids.
AXE_OPTIONS = {"resultTypes": ["violations"], "preload": False}


def check_page(page):
    """No axe violation, and nothing wider than the window."""
    results = Axe().run(page, options=AXE_OPTIONS)
    assert not results.violations_count, f"{page.url}\n{results.generate_report()}"
    spill = page.evaluate("document.documentElement.scrollWidth - document.documentElement.clientWidth")
    assert spill <= 0, f"{page.url} is {spill} pixels wider than its window."
