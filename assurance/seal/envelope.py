"""A second signature, over the signature's own container.

A PDF signature covers every byte but the container that holds it. Parts of that container (its certificates, its
timestamp's certificates, its framing) are signed by nobody, so they could change unnoticed. The seal signs them too, in
an attribute that other validators ignore.
"""

from asn1crypto import cms, core
from cryptography import x509
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa, utils

from assurance.seal.keys import SigningKey

# Under the arc that ITU-T X.667 gives to UUIDs, which needs no registration.
ATTRIBUTE = "2.25.263285509107605995418057884896678237142"


def close(container: cms.ContentInfo, key: SigningKey) -> cms.ContentInfo:
    blank = _with_signature(container.dump(), b"")
    if isinstance(key.private_key, rsa.RSAPrivateKey):
        signature = key.private_key.sign(blank, padding.PKCS1v15(), hashes.SHA256())
    else:
        signature = _low_form(key.private_key.sign(blank, ec.ECDSA(hashes.SHA256())), key.private_key.curve)
    return cms.ContentInfo.load(_with_signature(blank, signature))


def is_closed(container: bytes, certificate: x509.Certificate) -> bool:
    attributes = cms.ContentInfo.load(container)["content"]["signer_infos"][0]["unsigned_attrs"]
    signature = next((each["values"][0].native for each in attributes if each["type"].dotted == ATTRIBUTE), None)
    if signature is None or _with_signature(container, signature) != container:
        return False
    blank, public_key = _with_signature(container, b""), certificate.public_key()
    try:
        if isinstance(public_key, rsa.RSAPublicKey):
            public_key.verify(signature, blank, padding.PKCS1v15(), hashes.SHA256())
            return True
        if isinstance(public_key, ec.EllipticCurvePublicKey):
            public_key.verify(signature, blank, ec.ECDSA(hashes.SHA256()))
            return signature == _low_form(signature, public_key.curve)
    except InvalidSignature:
        pass
    return False


def _with_signature(container: bytes, signature: bytes) -> bytes:
    content = cms.ContentInfo.load(container)
    signer = content["content"]["signer_infos"][0]
    others = [each for each in signer["unsigned_attrs"] if each["type"].dotted != ATTRIBUTE]
    signer["unsigned_attrs"] = [*others, {"type": ATTRIBUTE, "values": [core.OctetString(signature)]}]
    return content.dump()


def _low_form(signature: bytes, curve: ec.EllipticCurve) -> bytes:
    """Anyone can turn an ECDSA signature (r, s) into a valid (r, −s), so only the lower of the two counts."""
    r, s = utils.decode_dss_signature(signature)
    return utils.encode_dss_signature(r, min(s, curve.group_order - s))
