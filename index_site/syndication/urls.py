from django.urls import path

from index_site.syndication import about_us, badges, data_views, feeds, sitemaps

urlpatterns = [
    path("servers/<slug:slug>/feed.atom", feeds.server_feed),
    path("feeds/changes.atom", feeds.changes_feed),
    path("feeds/advisories.atom", feeds.advisories_feed),
    path("feeds/editions.atom", feeds.editions_feed),
    path("servers/<slug:slug>/badges/", badges.badges_page),
    path("servers/<slug:slug>/badge/<slug:method>.svg", badges.badge_image),
    path("data/", data_views.data_page),
    path("data/<slug:export>/<name>", data_views.export_file),
    path("sitemap.xml", sitemaps.sitemap_index),
    path("sitemap-pages.xml", sitemaps.pages_sitemap),
    path("sitemap-servers-<int:number>.xml", sitemaps.servers_sitemap),
    path("robots.txt", about_us.robots_txt),
    path(".well-known/security.txt", about_us.security_txt),
    path("scanner/", about_us.scanner_page),
]
