from django.urls import path

from index_site.methodology import views

urlpatterns = [
    path("methodology/", views.overview),
    path("methodology/<slug:method>.json", views.edition_json),
    path("methodology/<slug:method>/", views.edition_page),
    path("methodology/<slug:method>/<name>.json", views.edition_json),
    path("methodology/<slug:method>/<name>/", views.edition_page),
    path("changelog/", views.changelog),
    path("guides/", views.guide_list),
    path("guides/<finding_id>/", views.guide_page),
]
