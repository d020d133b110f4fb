from typing import Any

from django import template

from portal.renewals.basis import renewed_approval
from portal.renewals.difference import Difference
from portal.workloads.models import Version

register = template.Library()


@register.inclusion_tag("renewals/summary.html")
def renewal_summary(version: Version) -> dict[str, Any]:
    """For a page on which a renewal is read or signed."""
    approval = renewed_approval(version)
    return {"version": version, "difference": approval and Difference(approval.version, version, approval)}
