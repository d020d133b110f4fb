from datetime import UTC, datetime

import pytest
from weasyprint import HTML

from assurance.seal.keys import generate_key, load_key
from assurance.seal.signing import sign
from tests.pki import Company


@pytest.fixture(scope="session")
def company(tmp_path_factory):
    return Company(tmp_path_factory.mktemp("company"))


@pytest.fixture(scope="session")
def key(tmp_path_factory):
    path = tmp_path_factory.mktemp("keys") / "signing.p12"
    path.write_bytes(generate_key(datetime.now(UTC)))
    return load_key(path)


@pytest.fixture(scope="session")
def plain():
    return HTML(string="<title>/ByteRange [0 1 2 3] is only text</title>").write_pdf(pdf_variant="pdf/a-3b")


@pytest.fixture(scope="session")
def sealed(plain, key):
    return sign(plain, key)
