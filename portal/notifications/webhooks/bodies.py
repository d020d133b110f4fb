"""A notice in each receiver's format. People's words go only where no markup is read."""

from collections.abc import Callable
from html import escape
from typing import Any

from portal.notifications.models import Notice, Webhook

Body = dict[str, Any]
LINK_TEXT = "Open in Countersign"


def slack(notice: Notice) -> Body:
    # Slack reads `<!channel>` and `<address|words>` unless these three characters are entities.
    title, detail = escape(notice.title, quote=False), escape(notice.detail, quote=False)
    return {
        "text": title,
        "mrkdwn": False,
        "blocks": [
            {"type": "section", "text": {"type": "plain_text", "text": title, "emoji": False}},
            {"type": "context", "elements": [{"type": "plain_text", "text": detail, "emoji": False}]},
            {"type": "section", "text": {"type": "mrkdwn", "text": f"<{notice.url}|{LINK_TEXT}>"}},
        ],
    }


def teams(notice: Notice) -> Body:
    # A TextBlock would read Markdown; a TextRun does not.
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [
            {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": notice.title, "weight": "bolder"}]},
            {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": notice.detail}]},
        ],
        "actions": [{"type": "Action.OpenUrl", "title": LINK_TEXT, "url": notice.url}],
    }
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "contentUrl": None, "content": card}
    return {"type": "message", "attachments": [attachment]}


def plain(notice: Notice) -> Body:
    return {
        "type": notice.kind,
        "timestamp": notice.at.isoformat(),
        "data": {
            "workload": notice.workload.slug if notice.workload else None,
            "title": notice.title,
            "detail": notice.detail,
            "url": notice.url,
            "is_urgent": notice.is_urgent,
        },
    }


BODIES: dict[str, Callable[[Notice], Body]] = {
    Webhook.Format.SLACK: slack,
    Webhook.Format.TEAMS: teams,
    Webhook.Format.JSON: plain,
}
