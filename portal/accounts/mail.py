"""Mail that carries a secret link. It is sent at once and never queued, so that the link is stored nowhere."""

import logging
from typing import Any

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string

logger = logging.getLogger(__name__)


def send_link(email: str, subject: str, template: str, **context: Any) -> bool:
    """Whether a mail server took the message."""
    if not settings.MAIL_CONFIGURED:
        return False
    try:
        send_mail(subject, render_to_string(f"accounts/mail/{template}.txt", context), None, [email])
    except OSError as error:
        logger.error("The mail server did not take a message (%s): %s", template, error)
        return False
    return True


def send_password_link(email: str, link: str) -> bool:
    return send_link(email, "Choose a new Countersign password", "password", link=link)
