from django.urls import path

from index_site.directory import views

urlpatterns = [
    path("servers/", views.servers, name="directory"),
    path("providers/<slug:slug>/", views.provider, name="provider"),
    path("categories/<slug:slug>/", views.category, name="category"),
]
