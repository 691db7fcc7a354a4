import io

import pytest
import schemathesis
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection
from hypothesis import HealthCheck, given
from hypothesis import settings as hypothesis_settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from index_site.api.openapi import document
from index_site.api.operations import operations
from tests.support.published import HOSTILE, RAW, populate

CONFORMS = [not_a_server_error, checks.status_code_conformance, checks.response_schema_conformance]


@pytest.fixture
def schema(settings, monkeypatch):
    settings.API_REQUESTS_A_MINUTE = 0
    # A real request would close the connection that holds the test's transaction.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    loaded = schemathesis.openapi.from_dict(document())
    loaded.app = get_wsgi_application()
    loaded.config.update(base_url="http://localhost")
    return loaded


def real_values(index, operation):
    ids = {
        "components": index.endpoint.pk,
        "assessments": index.package.assessments.latest("pk").pk,
        "evidence": index.endpoint.evidence.latest("pk").pk,
        "changes": index.endpoint.changes.get().pk,
        "advisories": "GHSA-test-0001",
        "editions": 1,
        "guides": "advisory.malware",
    }
    values = {
        "slug": "notes",
        "cohort": "hosted",
        "method": "trust",
        "id": ids.get(operation.path.split("/")[3]),
    }
    wanted = {item["name"]: values[item["name"]] for item in operation.parameters if item["in"] == "path"}
    return wanted, {"purl": "pkg:npm/notes-mcp"} if operation.name == "look_up" else {}


def keyless_reads():
    return [item for item in operations() if item.can_be_tried and "304" in item.described["responses"]]


def test_the_document_is_valid_and_the_generator_has_no_warning():
    output = io.StringIO()
    call_command("spectacular", "--validate", "--fail-on-warn", stdout=output)
    assert "/api/v1/servers/{slug}/" in output.getvalue()


def test_real_replies_fit_the_document_and_hostile_text_stays_text(client, schema):
    index = populate(HOSTILE)
    for operation in (item for item in keyless_reads() if "standing" not in item.path):
        path, query = real_values(index, operation)
        case = schema[operation.path]["GET"].Case(path_parameters=path, query=query)
        response = case.call_and_validate(checks=CONFORMS)
        assert (response.status_code, response.content.isascii()) == (200, True), operation.name
        page = client.get(f"/api/v1/docs/{operation.name}/", path | query | {"send": 1}).text
        assert "200 OK" in page
        assert not [raw for raw in RAW if raw in page], operation.name
    assert client.get("/api/v1/servers/notes/").json()["name"] == HOSTILE


def test_no_generated_request_is_a_server_error(schema, index):
    for operation in (item for item in operations() if not item.needs_token):
        target = schema[operation.path][operation.verb]
        cases = target.as_strategy()
        if operation.parameters:
            cases |= target.as_strategy(generation_mode=GenerationMode.NEGATIVE)

        @hypothesis_settings(max_examples=8, suppress_health_check=list(HealthCheck))
        @given(case=cases)
        def answers(case):
            case.call_and_validate(checks=[not_a_server_error])

        answers()


def test_the_reference_lists_every_operation_and_runs_no_script(client):
    overview = client.get("/api/v1/docs/").text
    for operation in operations():
        address = f"/api/v1/docs/{operation.name}/"
        page = client.get(address)
        assert address in overview
        assert page.status_code == 200 and "<script" not in page.text and "style=" not in page.text


@pytest.mark.parametrize("slug", ["../docs", "../../../admin", "a/b", "\x00", "<b>", "é?#"])
def test_trying_a_request_cannot_leave_the_api(client, slug):
    page = client.get("/api/v1/docs/get_server/", {"slug": slug, "send": 1}).text
    assert "404 Not Found" in page and "<b>" not in page
