"""Outgoing mail. Without a server, the inbox alone serves."""

from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from portal.settings.environment import env
from portal.settings.security import SITE_HOST

_USUAL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtp+ssl": 465}

_url = env.str("MAIL_URL", "")
MAIL_CONFIGURED = bool(_url)
DEFAULT_FROM_EMAIL = env.str("MAIL_FROM", f"Countersign <countersign@{SITE_HOST}>")
EMAIL_BACKEND = f"django.core.mail.backends.{'smtp' if MAIL_CONFIGURED else 'dummy'}.EmailBackend"
EMAIL_TIMEOUT = 10

if MAIL_CONFIGURED:
    _scheme = urlsplit(_url).scheme
    if _scheme not in _USUAL_PORTS:
        raise ImproperlyConfigured("COUNTERSIGN_MAIL_URL must start with smtp://, smtp+tls:// or smtp+ssl://.")
    _server = env.email_url_config(_url)
    EMAIL_HOST = _server["EMAIL_HOST"]
    EMAIL_PORT = _server["EMAIL_PORT"] or _USUAL_PORTS[_scheme]
    EMAIL_HOST_USER = _server["EMAIL_HOST_USER"] or ""
    EMAIL_HOST_PASSWORD = _server["EMAIL_HOST_PASSWORD"] or ""
    EMAIL_USE_TLS = _scheme == "smtp+tls"
    EMAIL_USE_SSL = _scheme == "smtp+ssl"
