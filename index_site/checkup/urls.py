from django.urls import path

from index_site.checkup import api, check, planner

urlpatterns = [
    path("check/", check.check_page),
    path("servers/<slug:slug>/plan/", planner.plan_page),
    path("api/v1/standing/", api.StandingView.as_view()),
]
