from django.urls import path

from index_site.operations import views

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("status/", views.status, name="status"),
    path("metrics", views.metrics, name="metrics"),
]
