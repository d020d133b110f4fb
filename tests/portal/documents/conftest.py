import pytest

from portal.accounts.models import Role
from portal.documents import contents
from portal.documents.models import Seal
from tests import world
from tests.pki import Company


@pytest.fixture(scope="session")
def company(tmp_path_factory):
    return Company(tmp_path_factory.mktemp("company"))


@pytest.fixture(autouse=True)
def own_keys(settings, tmp_path):
    settings.KEYS_DIR = tmp_path / "keys"


@pytest.fixture
def page_one_only(monkeypatch):
    """Laying out the body takes most of a seal's time, and only test_contents.py reads it."""
    render = contents.render_pdf
    monkeypatch.setattr(contents, "render_pdf", lambda _, *rest: render("documents/pdf/page_one.html", *rest))


@pytest.fixture
def approval(version):
    return world.approve(version)


@pytest.fixture
def seal(approval):
    world.run_jobs()
    return Seal.objects.get(approval=approval)


@pytest.fixture
def auditor(team):
    return world.holder(team, Role.AUDITOR)
