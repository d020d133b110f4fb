from django.urls import include, path
from drf_spectacular.views import SpectacularJSONAPIView

app_name = "api"
urlpatterns = [
    path("openapi.json", SpectacularJSONAPIView.as_view(), name="schema"),
    path("", include("portal.accounts.api")),
    path("", include("portal.assumptions.api")),
    path("", include("portal.board.api")),
    path("", include("portal.cases.api")),
    path("", include("portal.documents.api")),
    path("", include("portal.drafts.api")),
    path("", include("portal.finance.api")),
    path("", include("portal.notifications.api")),
    path("", include("portal.operations.api")),
    path("", include("portal.quality.api")),
    path("", include("portal.renewals.api")),
    path("", include("portal.reviews.api")),
    path("", include("portal.trail.api")),
    path("", include("portal.workloads.api")),
]
