"""Whether a file is, to its last byte, what a trusted key sealed.

The check reads bytes and never the PDF's structure, so no difference between two PDF parsers can hide a change.
"""

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum

from asn1crypto import cms
from cryptography import x509
from pyhanko.sign.general import extract_certificate_info
from pyhanko.sign.validation.generic_cms import extract_tst_data_iter, validate_sig_integrity

from assurance.seal import envelope

BYTE_RANGE = re.compile(rb"/ByteRange ?\[ ?0 (\d{1,12}) (\d{1,12}) (\d{1,12}) ?\]")


class Integrity(StrEnum):
    INTACT = "intact"
    NOT_A_PDF = "not_a_pdf"
    UNSIGNED = "unsigned"
    EXTENDED = "extended"
    ALTERED = "altered"
    UNTRUSTED = "untrusted"

    @property
    def message(self) -> str:
        return MESSAGES[self]


MESSAGES = {
    Integrity.INTACT: "The file is intact to its last byte, and was sealed with a trusted certificate.",
    Integrity.NOT_A_PDF: "This is not a PDF.",
    Integrity.UNSIGNED: "This PDF has no seal. It is a draft, or a copy that was printed, cut short or saved again.",
    Integrity.EXTENDED: "Something was added to this PDF after it was sealed.",
    Integrity.ALTERED: "This PDF was changed after it was sealed, or its signature is not a Countersign seal.",
    Integrity.UNTRUSTED: "This PDF was sealed with a certificate that is not among the trusted ones.",
}


@dataclass(frozen=True)
class SealCheck:
    integrity: Integrity
    certificate: x509.Certificate | None = None
    timestamped_at: datetime | None = None

    @property
    def passed(self) -> bool:
        return self.integrity is Integrity.INTACT


def check_seal(pdf: bytes, trusted: Collection[x509.Certificate]) -> SealCheck:
    """Trust is in these very certificates, whoever issued them and whenever they expire."""
    if not pdf.startswith(b"%PDF-"):
        return SealCheck(Integrity.NOT_A_PDF)
    if not (byte_range := BYTE_RANGE.match(pdf, max(pdf.rfind(b"/ByteRange"), 0))):
        return SealCheck(Integrity.UNSIGNED)
    gap_start, gap_end, tail = map(int, byte_range.groups())
    sealed_size = gap_end + tail
    try:
        signer = _signer(pdf[:gap_start] + pdf[gap_end:sealed_size], pdf[gap_start:gap_end])
    except Exception:  # Damaged ASN.1 raises nearly anything, and all of it means the same.
        signer = None
    if signer is None:
        return SealCheck(Integrity.ALTERED)
    if sealed_size != len(pdf):
        return SealCheck(Integrity.EXTENDED)
    certificate, timestamped_at = signer
    return SealCheck(Integrity.INTACT if certificate in trusted else Integrity.UNTRUSTED, certificate, timestamped_at)


def _signer(covered: bytes, gap: bytes) -> tuple[x509.Certificate, datetime | None] | None:
    """The certificate and the timestamp of the signature in the gap, if both it and what it covers are unchanged."""
    content = cms.ContentInfo.load(bytes.fromhex(gap[1:-1].decode()))
    container = content.dump()
    # A reader takes hex in either case and skips the padding; a seal has one spelling.
    if gap != b"<%b>" % container.hex().upper().ljust(len(gap) - 2, "0").encode():
        return None
    signer_info = content["content"]["signer_infos"][0]
    signer = extract_certificate_info(content["content"]).signer_cert
    certificate = x509.load_der_x509_certificate(signer.dump())
    if not envelope.is_closed(container, certificate):
        return None
    if not all(validate_sig_integrity(signer_info, signer, "data", hashlib.sha256(covered).digest())):
        return None
    token = next(extract_tst_data_iter(signer_info, signed=False), None)
    return certificate, token["encap_content_info"]["content"].parsed["gen_time"].native if token else None
