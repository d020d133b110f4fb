"""`countersign what-if`: how far each assumption can move before the verdict changes."""

import assurance
from assurance.presentation.firmness import firmness
from countersign.terminal import AsOf, Format, FormatOption, Paths, Settings, print_section, read_bundle, today, working


def command(paths: Paths, as_of: AsOf = None, settings: Settings = None, output: FormatOption = Format.TEXT) -> None:
    """Show what would have to be wrong for the verdict to change."""
    bundle = read_bundle(paths, settings)
    with working("Searching for break-even values"):
        assessment = assurance.assess(bundle, as_of or today())
        found = assurance.break_even(assessment.case, assessment.tasks)
    print_section(found, firmness(assessment.case, found), output)
