from datetime import datetime
from urllib.robotparser import RobotFileParser
from xml.etree import ElementTree

import pytest
from django.utils import timezone

from index_site.catalogue.models import Server
from index_site.syndication import sitemaps
from scanner.egress import EgressPolicy


def locations(client, address):
    return [item.text for item in ElementTree.fromstring(client.get(address).content).findall(".//{*}loc")]


def test_the_sitemaps_list_each_server_once_and_only_pages_that_exist(client, index, monkeypatch):
    monkeypatch.setattr(sitemaps, "IDS_A_SITEMAP", 2)
    Server.objects.filter(slug="empty").update(withdrawn=True)
    pages, *parts = locations(client, "/sitemap.xml")
    servers = [address for part in parts for address in locations(client, part)]
    assert [address.split("/")[-2] for address in servers] == ["notes", "borrower"]
    robots = RobotFileParser()
    robots.parse(client.get("/robots.txt").text.splitlines())
    assert robots.site_maps()[0].endswith("/sitemap.xml")
    assert all(robots.can_fetch("*", address) for address in servers)
    others = [address for address in locations(client, pages) if "/guides/" not in address]
    assert [address for address in (*servers, *others) if client.get(address).status_code != 200] == []
    assert client.get(f"/sitemap-servers-{10**30}.xml").status_code == 404


@pytest.mark.parametrize("contact", ["", "nobody", "javascript:x", "a@b.example\nContact: c@d.example"])
def test_without_a_valid_contact_there_is_no_security_txt(client, settings, contact):
    settings.SECURITY_CONTACT = contact
    assert client.get("/.well-known/security.txt").status_code == 404


def test_security_txt_names_the_contact_and_has_not_expired(client, settings):
    settings.SECURITY_CONTACT, settings.SITE_URL = "security@index.example", "https://index.example"
    fields = dict(line.split(": ") for line in client.get("/.well-known/security.txt").text.splitlines())
    assert fields["Contact"] == "mailto:security@index.example"
    assert fields["Canonical"] == "https://index.example/.well-known/security.txt"
    assert 0 < (datetime.fromisoformat(fields["Expires"]) - timezone.now()).days < 365


def test_the_scanner_page_shows_the_user_agent_that_is_sent(client):
    assert EgressPolicy.from_environment().user_agent in client.get("/scanner/").text
