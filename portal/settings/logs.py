"""One JSON object a line, on standard error."""

from django.core.exceptions import ImproperlyConfigured

from portal.settings.environment import DEMO, env

_level = env.str("LOG_LEVEL", "WARNING" if DEMO else "INFO").upper()
if _level not in {"DEBUG", "INFO", "WARNING", "ERROR"}:
    raise ImproperlyConfigured("COUNTERSIGN_LOG_LEVEL must be DEBUG, INFO, WARNING or ERROR.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"()": "portal.operations.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
    # The chosen level is for our own lines only: at DEBUG, libraries log what passes through them.
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "countersign": {"level": _level},
        "portal": {"level": _level},
        "worker": {"level": _level},
        "django": {"handlers": [], "level": "ERROR"},
        "weasyprint": {"level": "ERROR"},
        "fontTools": {"level": "ERROR"},
    },
}
