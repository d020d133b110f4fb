"""A company's certificate authority and timestamp authority, made by certomancer and served on loopback."""

import threading
from contextlib import contextmanager

from certomancer.integrations.animator import Animator, AnimatorArchStore
from certomancer.registry import ArchLabel, CertLabel, CertomancerConfig
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from werkzeug.serving import make_server

PASSWORD = "pässword"
TIMESTAMP_PATH = "/company/tsa/clock"


def _certificate(key, *usage, start="2020", end="2090", extensions=()):
    return {
        "subject": key,
        "issuer": "root",
        "issuer-cert": "root",
        "validity": {"valid-from": f"{start}-01-01T00:00:00+0000", "valid-to": f"{end}-01-01T00:00:00+0000"},
        "extensions": [
            {"id": "key_usage", "critical": True, "smart-value": {"schema": "key-usage", "params": list(usage)}},
            *extensions,
        ],
    }


class Company:
    def __init__(self, folder):
        self.folder = folder
        names = ["root", "seal", "clock"]
        for name in names:
            key = rsa.generate_private_key(65537, 2048).private_bytes(
                serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
            )
            (folder / f"{name}.pem").write_bytes(key)
        authority = {"id": "basic_constraints", "critical": True, "value": {"ca": True}}
        stamping = {"id": "extended_key_usage", "critical": True, "value": ["time_stamping"]}
        architecture = {
            "keyset": "keys",
            "entities": {name: {"common-name": f"Test {name}"} for name in names},
            "certs": {
                "root": _certificate("root", "key_cert_sign", extensions=[authority]),
                "seal": _certificate("seal", "digital_signature", "non_repudiation"),
                "lapsed": _certificate("seal", "digital_signature", "non_repudiation", end="2021"),
                "early": _certificate("seal", "digital_signature", "non_repudiation", start="2089"),
                "clock": _certificate("clock", "digital_signature", extensions=[stamping]),
            },
            "services": {"time-stamping": {"clock": {"signing-key": "clock", "signing-cert": "clock"}}},
        }
        config = {
            "keysets": {"keys": {"keys": {name: {"path": f"{name}.pem"} for name in names}}},
            "pki-architectures": {"company": architecture},
        }
        self.config = CertomancerConfig(config, key_search_dir=str(folder))

    def key_file(self, label="seal"):
        architecture = self.config.get_pki_arch(ArchLabel("company"))
        path = self.folder / f"{label}.p12"
        path.write_bytes(architecture.package_pkcs12(CertLabel(label), password=PASSWORD.encode()))
        return path

    def timestamp_authority(self):
        return serving(Animator(AnimatorArchStore(self.config.pki_archs), with_web_ui=False))


@contextmanager
def serving(application):
    server = make_server("127.0.0.1", 0, application)
    thread = threading.Thread(target=server.serve_forever, args=[0.01])
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}{TIMESTAMP_PATH}"
    finally:
        server.shutdown()
        thread.join()
