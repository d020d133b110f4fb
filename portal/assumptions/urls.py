from django.urls import URLPattern

app_name = "assumptions"
urlpatterns: list[URLPattern] = []
