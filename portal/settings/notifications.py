"""When digests go, and where webhooks may."""

from ipaddress import ip_network

from django.core.exceptions import ImproperlyConfigured

from portal.settings.environment import env

DIGEST_HOUR = env.int("DIGEST_HOUR", 7)
if not 0 <= DIGEST_HOUR <= 23:
    raise ImproperlyConfigured("COUNTERSIGN_DIGEST_HOUR must be from 0 to 23.")

try:
    WEBHOOK_NETWORKS = [ip_network(text) for text in env.str("WEBHOOK_NETWORKS", "").replace(",", " ").split()]
except ValueError:
    raise ImproperlyConfigured("COUNTERSIGN_WEBHOOK_NETWORKS must list networks, such as 10.20.0.0/16.") from None
