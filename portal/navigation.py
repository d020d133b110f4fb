"""The links in the page header."""

from typing import Any

from django.http import HttpRequest


def navigation(request: HttpRequest) -> dict[str, Any]:
    return {"navigation": [{"label": "Home", "url": "/", "current": request.path == "/"}], "account_menu": []}
