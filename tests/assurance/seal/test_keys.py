import pytest

from assurance.seal.keys import SealingError, load_key
from tests.pki import PASSWORD


def test_a_company_key_comes_with_its_chain(company):
    key = load_key(company.key_file(), PASSWORD)

    assert key.certificate.subject.rfc4514_string() == "CN=Test seal"
    assert [each.subject.rfc4514_string() for each in key.chain] == ["CN=Test root"]


def test_a_key_that_cannot_be_used_is_named_with_the_cause(company, tmp_path):
    with pytest.raises(SealingError, match=r"seal\.p12 cannot be used: .* the password is wrong"):
        load_key(company.key_file(), "another")
    with pytest.raises(SealingError, match=r"absent\.p12 cannot be read: No such file"):
        load_key(tmp_path / "absent.p12")
