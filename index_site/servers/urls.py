from django.urls import path

from index_site.servers import record_views, views

urlpatterns = [
    path("servers/<slug:slug>/", views.server_page),
    path("servers/<slug:slug>/history/", views.history_page),
    path("servers/<slug:slug>/history/changes/<int:pk>/", views.change_page),
    path("assessments/<int:pk>/", record_views.assessment_page),
    path("assessments/<int:pk>/bundle.json", record_views.bundle_download),
    path("evidence/<int:pk>/", record_views.evidence_page),
]
