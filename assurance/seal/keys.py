"""Signing keys, kept as PKCS#12, and the certificates that stand for them."""

import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.serialization import pkcs12

GENERATED_KEY_LIFE = timedelta(days=3653)


class SealingError(Exception):
    """The key or the timestamp authority cannot be used. The message is for an operator, and holds no secret."""


@dataclass(frozen=True)
class SigningKey:
    private_key: rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey
    certificate: x509.Certificate
    chain: tuple[x509.Certificate, ...] = ()


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex()


def as_pem(certificate: x509.Certificate) -> str:
    return certificate.public_bytes(serialization.Encoding.PEM).decode()


def load_key(path: Path, password: str = "") -> SigningKey:
    try:
        return _unpack(path.read_bytes(), password)
    except OSError as error:
        raise SealingError(f"The signing key {path} cannot be read: {error.strerror}.") from error
    except ValueError as error:
        raise SealingError(f"The signing key {path} cannot be used: {error}.") from error


@lru_cache(maxsize=1)
def _unpack(content: bytes, password: str) -> SigningKey:
    """Cached by content, since PKCS#12 is slow by design and a replaced file must take effect at once."""
    try:
        private_key, certificate, chain = pkcs12.load_key_and_certificates(content, password.encode() or None)
    except ValueError:
        raise ValueError("it is not a PKCS#12 file, or the password is wrong") from None
    if not isinstance(private_key, rsa.RSAPrivateKey | ec.EllipticCurvePrivateKey) or certificate is None:
        raise ValueError("it must hold an RSA or elliptic-curve private key and that key's certificate")
    return SigningKey(private_key, certificate, tuple(chain))


def generate_key(now: datetime) -> bytes:
    """A new key with a self-signed certificate, as PKCS#12 with no password."""
    private_key = ec.generate_private_key(ec.SECP256R1())
    # Readers file certificates by name, so each key has its own.
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"Countersign seal {secrets.token_hex(4)}")])
    usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=True,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(private_key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + GENERATED_KEY_LIFE)
        .add_extension(usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(private_key.public_key()), critical=False)
        .sign(private_key, hashes.SHA256())
    )
    return pkcs12.serialize_key_and_certificates(None, private_key, certificate, None, serialization.NoEncryption())
