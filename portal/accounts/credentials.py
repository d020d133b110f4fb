"""Secrets that are shown once and stored as a hash: API tokens and invitation links."""

import hashlib
import secrets


def new_secret(prefix: str = "") -> str:
    return prefix + secrets.token_urlsafe(32)


def digest_of(secret: str) -> str:
    # 256 random bits cannot be guessed, so a slow, salted hash would add only latency.
    return hashlib.sha256(secret.encode()).hexdigest()
