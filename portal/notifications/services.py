"""What people do with their own inbox, e-mail and calendar."""

from django.conf import settings
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from portal.accounts.credentials import digest_of, new_secret
from portal.accounts.models import User
from portal.notifications.models import Notification, Preference
from portal.trail import chain

MOST_COUNTED = 99


def unread_count(user: User) -> int:
    """Every page shows it, so the counting stops at one more than is shown."""
    return Notification.objects.visible_to(user).unread().order_by()[: MOST_COUNTED + 1].count()


def mark(notification: Notification, is_read: bool) -> None:
    notification.read_at = (notification.read_at or timezone.now()) if is_read else None
    notification.save(update_fields=["read_at"])


def mark_all_read(user: User, through: int) -> None:
    """Up to the newest that they were shown, so that one which arrived since is not missed."""
    user.notifications.unread().filter(pk__lte=through).update(read_at=timezone.now())


def choose_mail(user: User, mail: str) -> Preference:
    return Preference.objects.update_or_create(user=user, defaults={"mail": mail})[0]


@transaction.atomic
def issue_calendar_link(user: User) -> str:
    """Any earlier link stops working. Only the new one's hash is kept."""
    chain.lock()
    secret = new_secret()
    link = {"calendar_digest": digest_of(secret), "calendar_epoch": user.session_epoch}
    Preference.objects.update_or_create(user=user, defaults=link)
    chain.append("calendar_link.issued", user)
    return settings.SITE_URL + reverse("notifications:calendar", args=[secret])


@transaction.atomic
def revoke_calendar_link(user: User) -> None:
    chain.lock()
    if Preference.objects.filter(user=user).exclude(calendar_digest="").update(calendar_digest=""):
        chain.append("calendar_link.revoked", user)
