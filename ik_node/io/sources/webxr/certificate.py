"""WebXR needs HTTPS on a network. The certificate is our own, and is kept so that a headset accepts it only once."""

import os
import ssl
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_LIFE, _RENEWED_BEFORE = timedelta(days=365), timedelta(days=30)


def tls_context() -> ssl.SSLContext:
    """A server context with the user's self-signed certificate, which is made or renewed if need be."""
    path = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "ik_node", "webxr.pem")
    if not path.exists() or time.time() - path.stat().st_mtime > (_LIFE - _RENEWED_BEFORE).total_seconds():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:  # which only its owner can read
            file.write(_key_and_certificate())
        os.replace(file.name, path)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(path)
    return context


def _key_and_certificate() -> bytes:
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(timezone.utc)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "ik_node")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
    certificate = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + _LIFE).sign(key, SHA256())
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate.public_bytes(Encoding.PEM)
