"""A person's own page."""

from django.http import HttpResponse
from django.shortcuts import render

from portal.accounts.sign_in.middleware import needs_second_factor
from portal.accounts.sign_in.views import provider_name
from portal.pages import SignedInRequest


def profile(request: SignedInRequest) -> HttpResponse:
    context = {
        "grants": request.user.grants.unended().select_related("team"),
        "provider": provider_name(),
        "second_factor_required": needs_second_factor(request.user),
    }
    return render(request, "accounts/profile.html", context)
