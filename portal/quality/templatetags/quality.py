from typing import Any

from django import template

from assurance.quality import presentation, wording
from portal.quality.addresses import agent_numbers
from portal.workloads.models import Version

register = template.Library()
register.filter("score", wording.score)
register.filter("interval", wording.interval)
register.filter("allowed", wording.allowed)
register.filter("agent_tone", presentation.tone)
register.filter("zone", presentation.zone)
register.filter("alarm_summary", presentation.alarm_summary)
register.filter("trend_words", lambda trend: wording.TREND_WORDS[trend])
register.filter("alarm_words", lambda code: wording.ALARM_WORDS[code])


@register.inclusion_tag("quality/section.html")
def quality_section(version: Version) -> dict[str, Any]:
    report = version.case.decision_quality
    numbers = agent_numbers(report)
    linked = [(numbers[agent.agent_id], agent) for agent in report.by_concern() if agent.series]
    return {"version": version, "section": presentation.present_quality(report), "linked": linked}
