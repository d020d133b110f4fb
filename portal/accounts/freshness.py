"""When a session last proved who it is. A signature needs that to be moments ago.

allauth's own record will not do: it stamps a single sign-on with the time of the redirect, however long ago the
provider last asked for a password.
"""

from datetime import datetime, timedelta

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

SESSION_KEY = "authenticated"


def mark_authenticated(request: HttpRequest, moment: datetime | None = None) -> None:
    """Note that the signed-in person proved who they are, now or at the given moment."""
    request.session[SESSION_KEY] = {"user": request.user.pk, "at": (moment or timezone.now()).isoformat()}


def authenticated_at(request: HttpRequest) -> datetime | None:
    proof = request.session.get(SESSION_KEY)
    return datetime.fromisoformat(proof["at"]) if proof and proof["user"] == request.user.pk else None


def is_fresh(moment: datetime | None) -> bool:
    window = timedelta(seconds=settings.ACCOUNT_REAUTHENTICATION_TIMEOUT)
    return moment is not None and timezone.now() - moment < window


def reauthentication_url(request: HttpRequest, next_url: str) -> str:
    """Where this person proves who they are, before going on to `next_url`."""
    return reverse("account_reauthenticate", query={"next": next_url})
