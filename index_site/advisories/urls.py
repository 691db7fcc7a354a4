from django.urls import path, re_path

from index_site.advisories import views

urlpatterns = [
    path("advisories/", views.advisories),
    re_path(r"^advisories/(?P<name>[A-Za-z0-9][A-Za-z0-9:._-]{0,127})/\Z", views.advisory),
    path("malware/", views.malware),
    re_path(r"^evidence/(?P<pk>[0-9]{1,18})/manifest\.json\Z", views.manifest),
]
