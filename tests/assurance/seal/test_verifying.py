import shutil
import subprocess
from datetime import UTC, datetime, timedelta
from io import BytesIO

import pytest
import time_machine
from asn1crypto import cms
from cryptography.hazmat.primitives.asymmetric import utils
from hypothesis import given, settings
from hypothesis import strategies as st
from pyhanko.keys.internal import translate_pyca_cryptography_cert_to_asn1
from pyhanko.pdf_utils.generic import TextStringObject
from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
from pyhanko.pdf_utils.reader import PdfFileReader
from pyhanko.sign.validation import validate_pdf_signature
from pyhanko_certvalidator import ValidationContext
from werkzeug import Response

from assurance.seal import envelope
from assurance.seal.keys import SealingError, load_key
from assurance.seal.signing import sign
from assurance.seal.verifying import BYTE_RANGE, Integrity, check_seal
from tests.pki import PASSWORD, serving


@pytest.fixture(scope="module")
def company_key(company):
    return load_key(company.key_file(), PASSWORD)


@pytest.fixture(scope="module")
def stamped(plain, company, company_key):
    with company.timestamp_authority() as url:
        return sign(plain, company_key, url)


def gap_of(pdf):
    start, end, _ = map(int, BYTE_RANGE.findall(pdf)[-1])
    return start, end


def changed(pdf, place, byte):
    return pdf[:place] + bytes([byte]) + pdf[place + 1 :]


def test_a_seal_passes_only_with_its_own_certificate(sealed, stamped, key, company_key):
    assert check_seal(sealed, [company_key.certificate, key.certificate]).passed
    assert check_seal(sealed, [company_key.certificate]).integrity is Integrity.UNTRUSTED
    assert check_seal(stamped, company_key.chain).integrity is Integrity.UNTRUSTED


def test_a_seal_passes_after_its_certificate_has_expired(sealed, key):
    with time_machine.travel(key.certificate.not_valid_after_utc + timedelta(days=1)):
        assert check_seal(sealed, [key.certificate]).passed


@settings(derandomize=True, deadline=None, max_examples=200)
@given(data=st.data())
def test_any_changed_byte_fails(sealed, key, data):
    place = data.draw(st.integers(0, len(sealed) - 1))
    assert not check_seal(
        changed(sealed, place, sealed[place] ^ data.draw(st.integers(1, 255))), [key.certificate]
    ).passed


@pytest.mark.parametrize(("document", "signer", "step"), [("sealed", "key", 2), ("stamped", "company_key", 14)])
def test_any_change_in_the_signature_or_its_padding_fails(request, document, signer, step):
    pdf, trusted = request.getfixturevalue(document), [request.getfixturevalue(signer).certificate]
    start, end = gap_of(pdf)
    for place in range(start + 2, end - 1, step):
        digit = b"%X" % (int(pdf[place : place + 1], 16) ^ 1)
        assert check_seal(changed(pdf, place, digit[0]), trusted).integrity is Integrity.ALTERED, place - start


def test_another_spelling_of_the_signature_fails(sealed, key):
    start, end = gap_of(sealed)
    lower_case = changed(sealed, sealed.index(b"A", start), ord("a"))
    spaced = changed(sealed, end - 2, ord(" "))

    assert check_seal(lower_case, [key.certificate]).integrity is Integrity.ALTERED
    assert check_seal(spaced, [key.certificate]).integrity is Integrity.ALTERED


def rewritten(pdf, rewrite):
    start, end = gap_of(pdf)
    content = cms.ContentInfo.load(bytes.fromhex(pdf[start + 1 : end - 1].decode()))
    signer = content["content"]["signer_infos"][0]
    signer["unsigned_attrs"] = rewrite(list(signer["unsigned_attrs"]))
    return pdf[: start + 1] + content.dump().hex().upper().ljust(end - start - 2, "0").encode() + pdf[end - 1 :]


@pytest.mark.parametrize("dropped", ["signature_time_stamp_token", envelope.ATTRIBUTE])
def test_a_stripped_attribute_fails(stamped, company_key, dropped):
    stripped = rewritten(stamped, lambda attributes: [each for each in attributes if each["type"].native != dropped])

    assert check_seal(rewritten(stamped, list), [company_key.certificate]).passed
    assert check_seal(stripped, [company_key.certificate]).integrity is Integrity.ALTERED


def test_the_mirror_image_of_a_signature_fails(sealed, key):
    def mirror(attributes):
        r, s = utils.decode_dss_signature(attributes[0]["values"][0].native)
        mirrored = utils.encode_dss_signature(r, key.private_key.curve.group_order - s)
        return [{"type": envelope.ATTRIBUTE, "values": [cms.OctetString(mirrored)]}]

    assert check_seal(rewritten(sealed, mirror), [key.certificate]).integrity is Integrity.ALTERED


@pytest.mark.parametrize("extra", [b"\n", b" ", b"\0", b"% a comment\n"])
def test_an_appended_byte_fails(sealed, key, extra):
    assert check_seal(sealed + extra, [key.certificate]).integrity is Integrity.EXTENDED


def test_an_incremental_update_fails(sealed, key):
    writer, updated = IncrementalPdfFileWriter(BytesIO(sealed)), BytesIO()
    writer.root["/Lang"] = TextStringObject("fr")
    writer.update_root()
    writer.write(updated)

    assert check_seal(updated.getvalue(), [key.certificate]).integrity is Integrity.EXTENDED


def test_a_file_cut_short_fails(sealed, key):
    assert check_seal(sealed[:-1], [key.certificate]).integrity is Integrity.ALTERED


def test_what_has_no_seal_is_told_so(plain, key):
    assert check_seal(plain, [key.certificate]).integrity is Integrity.UNSIGNED
    assert check_seal(b"", [key.certificate]).integrity is Integrity.NOT_A_PDF


@pytest.mark.skipif(not shutil.which("pdfsig"), reason="poppler is not installed")
@pytest.mark.parametrize("document", ["sealed", "stamped"])
def test_poppler_accepts_the_seal(request, tmp_path, document):
    (tmp_path / "case.pdf").write_bytes(request.getfixturevalue(document))

    report = subprocess.run(["pdfsig", "-no-ocsp", tmp_path / "case.pdf"], capture_output=True, text=True).stdout

    assert "Signature is Valid" in report
    assert "Total document signed" in report
    assert "ETSI.CAdES.detached" in report


def test_a_timestamped_seal_is_valid_pades_under_the_company_root(stamped, company_key):
    roots = ValidationContext(trust_roots=map(translate_pyca_cryptography_cert_to_asn1, company_key.chain))

    status = validate_pdf_signature(PdfFileReader(BytesIO(stamped)).embedded_signatures[0], roots)

    assert status.bottom_line
    assert status.timestamp_validity.trusted
    assert check_seal(stamped, [company_key.certificate]).timestamped_at == status.timestamp_validity.timestamp
    assert datetime.now(UTC) - status.timestamp_validity.timestamp < timedelta(minutes=10)


@pytest.mark.parametrize(
    "answer", [Response("Down", 503), Response(b"\x30\x03abc", content_type="application/timestamp-reply")]
)
def test_a_failing_timestamp_authority_gives_no_seal(plain, key, answer):
    with serving(answer) as url, pytest.raises(SealingError, match=r"at 127\.0\.0\.1 gave no timestamp") as failure:
        sign(plain, key, url.replace("//", "//operator:secret@"))

    assert "secret" not in str(failure.value)
