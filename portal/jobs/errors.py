"""Saying what went wrong without repeating evidence, which an exception's message may quote."""

from django.core.exceptions import ImproperlyConfigured


class Setback(Exception):
    """A failure whose message is fit to show and to log. The job is retried like any other."""


# These speak of connections and configuration, never of what was sent.
PLAIN_SPOKEN = {
    "botocore.exceptions.BotoCoreError",
    "botocore.exceptions.ClientError",
    "django.core.exceptions.DisallowedHost",
    "django.db.utils.OperationalError",
    "kombu.exceptions.OperationalError",
    "redis.exceptions.ConnectionError",
}


def describe(error: BaseException) -> str:
    if isinstance(error, Setback | ImproperlyConfigured):
        return str(error)
    name = type(error).__name__
    if any(f"{kind.__module__}.{kind.__name__}" in PLAIN_SPOKEN for kind in type(error).__mro__):
        return f"{name}: {error}"
    if isinstance(error, OSError) and isinstance(error.strerror, str):
        return f"{name}: {error.strerror}"
    return name
