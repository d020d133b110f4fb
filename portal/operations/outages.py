"""Telling people that the database or storage is out of reach, so that they know to try again."""

import errno
import logging
from collections.abc import Callable
from http import HTTPStatus

from botocore.exceptions import BotoCoreError, ClientError
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from portal.pages import is_api

logger = logging.getLogger(__name__)

DISK_FAULTS = {errno.EDQUOT, errno.ENOSPC, errno.EROFS}
MESSAGE = "Countersign cannot reach its database or its storage just now. If this lasts, tell your administrator."


def is_outage(error: Exception) -> bool:
    if isinstance(error, OSError) and error.errno in DISK_FAULTS:
        return True
    return isinstance(error, OperationalError | InterfaceError | BotoCoreError | ClientError)


class OutageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not is_outage(error):
            return None
        logger.error("Request failed", exc_info=error, extra={"request": request})
        status, headers = HTTPStatus.SERVICE_UNAVAILABLE, {"Retry-After": "30"}
        if is_api(request):
            return JsonResponse({"code": "unavailable", "detail": MESSAGE}, status=status, headers=headers)
        # Without the request, so that nothing asks the database who is signed in.
        return HttpResponse(render_to_string("503.html", {"message": MESSAGE}), status=status, headers=headers)
