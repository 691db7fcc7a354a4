"""The browsable reference. It is rendered from the OpenAPI document and needs no JavaScript."""

import copy
import json
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import resolve
from django.views.decorators.http import require_safe

from index_site.api.openapi import document
from index_site.api.operations import operations
from scoring.plain_text import clip

_LONGEST_REPLY = 40_000


@require_safe
def overview(request: HttpRequest) -> HttpResponse:
    context = {
        "page_title": "API reference",
        "page_description": "Servers, scores, findings and evidence as JSON. Reading needs no key.",
        "introduction": document()["info"]["description"],
        "operations": operations(),
        "requests_a_minute": settings.API_REQUESTS_A_MINUTE,
    }
    return render(request, "api/overview.html", context)


@require_safe
def operation_page(request: HttpRequest, name: str) -> HttpResponse:
    operation = next((item for item in operations() if item.name == name), None)
    if operation is None:
        raise Http404
    values = {key: request.GET.get(key, "").strip() for key in request.GET}
    address = operation.address(values) if operation.can_be_tried and "send" in values else None
    context = {
        "page_title": f"{operation.summary} · API",
        "page_description": f"{operation.verb} {operation.path}",
        "operation": operation,
        "inputs": [(item, values.get(item["name"], "")) for item in operation.parameters],
        "reply": address and _reply_to(request, address),
    }
    return render(request, "api/operation.html", context)


def _reply_to(request: HttpRequest, address: str) -> dict[str, Any]:
    """Calls the API's own view, as the same client, so that its throttle counts the call."""
    path, _, query = address.partition("?")
    inner = copy.copy(request)
    inner.path = inner.path_info = unquote(path)
    inner.GET = QueryDict(query)
    inner.META = {name: value for name, value in request.META.items() if not name.startswith("HTTP_IF_")}
    match = resolve(inner.path_info)
    response = match.func(inner, *match.args, **match.kwargs)
    if hasattr(response, "render"):
        response.render()
    body = json.dumps(json.loads(response.content), indent=2) if response.content else response["Location"]
    return {
        "address": address,
        "status": f"{response.status_code} {response.reason_phrase}",
        "body": clip(body, _LONGEST_REPLY),
        "is_cut": len(body) > _LONGEST_REPLY,
    }
