import re
from html import unescape

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from tests import world

NEW_PASSWORD = "another long pass phrase"


def sign_in(person, password=world.PASSWORD, client=None):
    client = client or Client()
    client.post(reverse("account_login"), {"login": person.email, "password": password})
    return client


def is_signed_in(client):
    return client.get(reverse("accounts:profile")).status_code == 200


def words(response):
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", response.text)).split())


def shown_secret(response):
    return re.search(r'<pre id="secret">(.+?)</pre>', response.text)[1]


def code_for(secret):
    return format_hotp_value(hotp_value(secret, int(timezone.now().timestamp()) // 30))


def enrol(client):
    """Set up an authenticator app through the page, and return its key."""
    secret = client.get(reverse("mfa_activate_totp")).context["form"].secret
    assert client.post(reverse("mfa_activate_totp"), {"code": code_for(secret)}).status_code == 302
    return secret
