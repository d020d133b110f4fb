"""Logs that hold no evidence and no secret: no exception's message, and no request's address."""

import logging
import traceback
from collections.abc import Callable
from time import monotonic
from typing import Any

from django.http import HttpRequest, HttpResponse
from pythonjsonlogger.core import RESERVED_ATTRS
from pythonjsonlogger.json import JsonFormatter

from portal.jobs.errors import describe

logger = logging.getLogger(__name__)


class Formatter(JsonFormatter):
    def __init__(self) -> None:
        super().__init__(
            ["levelname", "name", "process", "message"],
            rename_fields={"levelname": "level", "name": "logger", "exc_info": "error"},
            reserved_attrs=[*RESERVED_ATTRS, "request", "data"],
            timestamp="time",
        )

    def format(self, record: logging.LogRecord) -> str:
        record = logging.makeLogRecord(vars(record) | {"exc_text": None})
        if request := getattr(record, "request", None):
            record.msg, record.args = "Request failed", ()
            vars(record).update(_route(request))
        elif isinstance(record.args, tuple):
            record.args = tuple(describe(arg) if isinstance(arg, BaseException) else arg for arg in record.args)
        return super().format(record)

    def formatException(self, ei: Any) -> list[str]:  # type: ignore[override]
        lines, error, seen = [], ei[1], set()
        while isinstance(error, BaseException) and id(error) not in seen:
            seen.add(id(error))
            frames = reversed(traceback.extract_tb(error.__traceback__))
            lines += [describe(error), *(f"at {frame.filename}:{frame.lineno} in {frame.name}" for frame in frames)]
            error = error.__cause__ or error.__context__
        return lines


def _route(request: HttpRequest) -> dict[str, Any]:
    """The pattern rather than the path, which may hold an invitation's or a feed's secret."""
    match = getattr(request, "resolver_match", None)
    return {"method": getattr(request, "method", None), "route": f"/{match.route}" if match else None}


class RequestLogMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started = monotonic()
        response = self.get_response(request)
        facts = {"status": response.status_code, "ms": round((monotonic() - started) * 1000)}
        logger.info("Request", extra=_route(request) | facts)
        return response
