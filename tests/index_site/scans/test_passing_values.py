"""A server that stamps the time or a nonce on what it publishes has not changed."""

import asyncio
import random
import uuid
from datetime import timedelta

import pytest

from index_site.assessments.models import Assessment
from index_site.evidence.models import Change, Evidence
from index_site.scans.recording import record_probe
from scanner.probe import probe_endpoint
from tests.support.dossiers import NOW
from tests.support.loopback import Response, egress_for, serve
from tests.support.site import make_component

pytestmark = pytest.mark.django_db


def published(site, at, description):
    stamps = {"generated_at": at.isoformat(), "nonce": uuid.uuid4().hex[:12], "served": int(at.timestamp())}
    scopes = random.sample("abcdefgh", 8)
    resource = {
        "resource": site.url + "/mcp",
        "authorization_servers": [site.url],
        "scopes_supported": scopes,
    }
    issuer = {"issuer": site.url, "token_endpoint": site.url + "/token", "scopes_supported": scopes}
    expiry = at + timedelta(days=30)
    return {
        "/mcp": Response(status=401, headers={"WWW-Authenticate": f'Bearer nonce="{uuid.uuid4()}"'}),
        "/.well-known/oauth-protected-resource": Response(json=resource | stamps),
        "/.well-known/oauth-authorization-server": Response(json=issuer | stamps),
        "/.well-known/security.txt": Response(f"Contact: mailto:a@b.example\nExpires: {expiry.isoformat()}"),
        "/mcp/server-card": Response(json={"name": "a", "description": description, "_meta": stamps}),
    }


def test_history_grows_only_when_a_document_really_changes():
    with serve({}, tls=True) as site:
        component = make_component(site.url + "/mcp")

        def rows_after(day, description="Notes"):
            at = NOW + timedelta(days=day)
            site.routes = published(site, at, description)
            record_probe(component, asyncio.run(probe_endpoint(egress_for(site), site.url + "/mcp", at)), at)
            documents = Evidence.objects.filter(check_id__regex=r"^(oauth|discovery)\.", state="present")
            return documents.count(), Change.objects.count()

        assert rows_after(0) == (4, 0)
        posture = Assessment.objects.filter(method="posture").count()
        assert [rows_after(day) for day in (1, 2, 45)] == [(4, 0)] * 3
        assert Assessment.objects.filter(method="posture").count() == posture
        assert rows_after(46, "Notes and mail") == (5, 1)
