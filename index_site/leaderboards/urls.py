from django.urls import path
from django.views.generic import RedirectView

from index_site.leaderboards import views

urlpatterns = [
    path("leaderboard/", RedirectView.as_view(url="/leaderboard/hosted/", query_string=True)),
    path("leaderboard/<slug:cohort>/", views.leaderboard, name="leaderboard"),
]
