"""Changing a bundle's documents for one evaluation, as `--set` does."""

from collections.abc import Iterable

from assurance.bundle import Bundle
from assurance.errors import Problem, Refusal, quoted
from assurance.reading.loading import with_overrides


def override(bundle: Bundle, settings: Iterable[str]) -> Bundle:
    """Each setting is `document.key=value`, such as `allocation.human_hourly_cost_usd=75`."""
    return with_overrides(bundle, dict(map(_parsed, settings)))


def _parsed(setting: str) -> tuple[str, object]:
    key, equals, value = (part.strip() for part in setting.partition("="))
    if not (equals and value):
        message = f"{quoted(setting)} gives no value. Write it like `allocation.human_hourly_cost_usd=75`."
        raise Refusal(Problem(message, code="bad_value"))
    if value.startswith("[") and value.endswith("]"):
        return key, [item.strip(" \"'") for item in value[1:-1].split(",") if item.strip()]
    return key, None if value == "null" else value
