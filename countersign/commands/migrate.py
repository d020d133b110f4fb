from countersign.deployment import open_portal


def command() -> None:
    """Make the database, or bring it up to this release."""
    with open_portal(migrate=True):
        print("The database is up to date.")
