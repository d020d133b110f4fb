from django.conf import settings
from django.urls import include, path

urlpatterns = [
    path("", include("portal.accounts.urls")),
    path("", include("portal.assumptions.urls")),
    path("", include("portal.board.urls")),
    path("", include("portal.cases.urls")),
    path("", include("portal.documents.urls")),
    path("", include("portal.drafts.urls")),
    path("", include("portal.finance.urls")),
    path("", include("portal.notifications.urls")),
    path("", include("portal.operations.urls")),
    path("", include("portal.quality.urls")),
    path("", include("portal.renewals.urls")),
    path("", include("portal.reviews.urls")),
    path("", include("portal.trail.urls")),
    path("", include("portal.workloads.urls")),
    path("accounts/", include("portal.accounts.sign_in.urls")),
    path("api/v1/", include("portal.api.urls")),
]

handler500 = "portal.operations.outages.server_error"

if settings.DEMO:
    urlpatterns.append(path("demo/", include("portal.demo.urls")))
