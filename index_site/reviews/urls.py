from django.urls import path, re_path

from index_site.reviews import views

urlpatterns = [
    path("reviews/", views.review_list),
    path("reviews/<int:pk>/", views.review_page),
    re_path(r"^reviews/artifacts/(?P<sha256>[0-9a-f]{64})$", views.artifact),
]
