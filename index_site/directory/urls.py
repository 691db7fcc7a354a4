from django.urls import path

from index_site.directory import overview_views, views

urlpatterns = [
    path("servers/", views.servers, name="directory"),
    path("providers/<slug:slug>/", views.provider, name="provider"),
    path("categories/<slug:slug>/", views.category, name="category"),
    path("categories/", overview_views.categories, name="categories"),
    path("compare/", overview_views.compare, name="compare"),
    path("ecosystem/", overview_views.ecosystem, name="ecosystem"),
]
