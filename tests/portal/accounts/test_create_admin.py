import pytest
from typer.testing import CliRunner

from assurance.errors import Refusal
from countersign.main import build_app
from portal.accounts.models import User
from tests.portal.accounts.helpers import NEW_PASSWORD, enrol, is_signed_in, sign_in


@pytest.fixture
def create_admin(db, monkeypatch):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")  # The command changes it.

    def run(*options, typed=f"{NEW_PASSWORD}\r\n"):
        return CliRunner().invoke(build_app("create-admin"), ["create-admin", *options], typed, catch_exceptions=False)

    return run


def test_it_asks_for_what_it_needs(create_admin):
    result = create_admin(typed=f"First@Example.com\nFirst Person\n{NEW_PASSWORD}\n{NEW_PASSWORD}\n")

    person = User.objects.get(email="first@example.com", name="First Person", is_administrator=True)
    assert is_signed_in(sign_in(person, NEW_PASSWORD))
    assert NEW_PASSWORD not in result.output


@pytest.mark.parametrize(
    ("email", "password", "reason"),
    [("not an address", NEW_PASSWORD, "valid email"), ("a@example.com", "short", "12 characters")],
)
def test_it_refuses_bad_input(create_admin, email, password, reason):
    with pytest.raises(Refusal, match=reason):
        create_admin("--email", email, "--name", "A", "--password-stdin", typed=password)
    assert not User.objects.exists()


def test_only_reset_touches_an_existing_account(create_admin, engineer):
    enrol(sign_in(engineer))
    with pytest.raises(Refusal, match="--reset"):
        create_admin("--email", engineer.email, "--password-stdin")

    create_admin("--email", engineer.email, "--password-stdin", "--reset")

    assert sign_in(engineer, NEW_PASSWORD).get("/people/").status_code == 200
