"""What lets a headset in over a network: a certificate and a token. Both are kept, so it returns after a restart."""

import ipaddress
import json
import os
import secrets
import ssl
import tempfile
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID

from ik_node.errors import InputError

_VERSION = 1
_LIFE, _RENEWED_BEFORE = timedelta(days=365), timedelta(days=30)
_TOKEN_LETTERS, _TOKEN_LENGTH = "abcdefghjkmnpqrstuvwxyz23456789", 10  # it is typed in a headset


def pairing_token() -> str:
    """The user's secret part of the page's address, which is made if there is none."""
    path = _folder() / "pairing.json"
    if not path.exists():
        token = "".join(secrets.choice(_TOKEN_LETTERS) for _ in range(_TOKEN_LENGTH))
        _write_privately(path, json.dumps({"version": _VERSION, "token": token}).encode())
    try:
        kept = json.loads(path.read_bytes())
        if kept["version"] == _VERSION and len(kept["token"]) >= _TOKEN_LENGTH and kept["token"].isalnum():
            return str(kept["token"])
    except (ValueError, TypeError, KeyError, AttributeError):
        pass
    raise InputError(f"{path} is no pairing file of version {_VERSION}: delete it, and open the new address")


def tls_context(host: str) -> ssl.SSLContext:
    """A server context with the user's self-signed certificate for this name or address, made or renewed if need be."""
    path, names = _folder() / "webxr.pem", _alternative_names(host)
    is_current = path.exists() and time.time() - path.stat().st_mtime < (_LIFE - _RENEWED_BEFORE).total_seconds()
    if not (
        is_current and names in (each.value for each in x509.load_pem_x509_certificate(path.read_bytes()).extensions)
    ):
        _write_privately(path, _key_and_certificate(names))
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(path)
    return context


def _folder() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "ik_node")


def _write_privately(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:  # which only its owner can read
        file.write(content)
    os.replace(file.name, path)


def _alternative_names(host: str) -> x509.SubjectAlternativeName:
    try:
        return x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(host))])
    except ValueError:
        return x509.SubjectAlternativeName([x509.DNSName(host)])


def _key_and_certificate(names: x509.SubjectAlternativeName) -> bytes:
    """Apple's systems refuse a certificate without the two extensions."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(timezone.utc)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "ik_node")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number())
    builder = builder.add_extension(names, critical=False)
    builder = builder.add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
    certificate = builder.not_valid_before(now - timedelta(days=1)).not_valid_after(now + _LIFE).sign(key, SHA256())
    return key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()) + certificate.public_bytes(Encoding.PEM)
