"""`/healthz`: whether the portal can do its job."""

import logging
from collections.abc import Callable
from http import HTTPStatus

from django.core.files.storage import storages
from django.http import HttpRequest, HttpResponse, JsonResponse

from portal.jobs import pulse
from portal.jobs.errors import describe
from portal.jobs.models import Queue

logger = logging.getLogger(__name__)


def health() -> dict[str, bool]:
    """A worker's pulse is a message from the scheduler, so it speaks for the broker too."""
    parts = dict.fromkeys(["database", "storage", "worker"], False)
    try:
        parts["worker"] = Queue.QUICK in pulse.answering()
        parts["database"] = True
    except Exception as error:
        logger.warning("The database does not answer", extra={"reason": describe(error)})
    try:
        storages["default"].check()  # type: ignore[attr-defined]
        parts["storage"] = True
    except Exception as error:
        logger.warning("Storage does not answer", extra={"reason": describe(error)})
    return parts


class HealthMiddleware:
    """Answers before the checks on host and scheme, because a probe comes by address and without TLS."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if request.path.rstrip("/") != "/healthz":
            return self.get_response(request)
        parts = health()
        status = HTTPStatus.OK if all(parts.values()) else HTTPStatus.SERVICE_UNAVAILABLE
        response = JsonResponse(parts, status=status, headers={"Cache-Control": "no-store"})
        response._has_been_logged = True  # type: ignore[attr-defined]  # Waiting for a start is not an error.
        return response
