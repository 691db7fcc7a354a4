from django.urls import path

from index_site.pages import views

urlpatterns = [
    path("", views.home, name="home"),
    path("changes/", views.changes, name="changes"),
]
