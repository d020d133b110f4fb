"""What the HTML views share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from assurance.errors import Refusal
from portal.accounts.models import User
from portal.refusals import Refused

PAGE_SIZE = 25


class SignedInRequest(HttpRequest):
    """What a view gets behind LoginRequiredMiddleware."""

    user: User


def paginate(request: HttpRequest, rows: Any, size: int = PAGE_SIZE) -> "Page[Any]":
    return Paginator(rows, size).get_page(request.GET.get("page"))


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Show a refusal among the form's errors, so that nothing typed is lost."""
    try:
        yield
    except Refused as refusal:
        form.add_error(refusal.field if refusal.field in form.fields else None, str(refusal))
    except Refusal as refusal:
        for problem in refusal.problems:
            form.add_error(None, str(problem))


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    """For a button with no form around it."""
    try:
        yield
    except (Refused, Refusal) as refusal:
        messages.error(request, str(refusal))


class RefusalMiddleware:
    """Give a refusal that no view presents a page of its own."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        return self.get_response(request)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, Refused):
            return render(request, "refused.html", {"refusal": error}, status=error.status)
        return None
