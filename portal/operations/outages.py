"""Answering a request that failed. When the database or storage is out of reach, it is worth trying again."""

import errno
import sys
from http import HTTPStatus

from botocore.exceptions import BotoCoreError, ClientError
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

from portal.pages import is_api

DISK_FAULTS = {errno.EDQUOT, errno.ENOSPC, errno.EROFS}
OUTAGE = "Countersign cannot reach its database or its storage just now. If this lasts, tell your administrator."
FAULT = "Something went wrong on our side. The fault is in the server's log."


def server_error(request: HttpRequest) -> HttpResponse:
    if _is_outage(sys.exception()):
        status, code, detail, headers = HTTPStatus.SERVICE_UNAVAILABLE, "unavailable", OUTAGE, {"Retry-After": "30"}
    else:
        status, code, detail, headers = HTTPStatus.INTERNAL_SERVER_ERROR, "server_error", FAULT, {}
    if is_api(request):
        return JsonResponse({"code": code, "detail": detail}, status=status, headers=headers)
    # Without the request, so that nothing asks the database who is signed in.
    return HttpResponse(render_to_string(f"{status}.html", {"message": detail}), status=status, headers=headers)


def _is_outage(error: BaseException | None) -> bool:
    if isinstance(error, OSError) and error.errno in DISK_FAULTS:
        return True
    return isinstance(error, OperationalError | InterfaceError | BotoCoreError | ClientError)
