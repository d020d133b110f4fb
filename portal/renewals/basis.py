"""The approval that a version would renew."""

from django.urls import reverse

from portal.reviews.models import Approval
from portal.workloads.models import Version


def renewed_approval(version: Version) -> Approval | None:
    """The last one before it, whatever has become of that since."""
    earlier = Approval.objects.filter(workload=version.workload_id, version__number__lt=version.number)
    return earlier.select_related("version__stored_case").first()


def first_page(version: Version, is_renewal: bool | None = None) -> str:
    """Where a reviewer starts. They know the case that they approved, so a renewal opens on what has changed."""
    if renewed_approval(version) if is_renewal is None else is_renewal:
        return reverse("renewals:difference", args=[version.workload.slug, version.number])
    return version.get_absolute_url()
