"""The API's root, its OpenAPI document, and addresses that are none of its own."""

from typing import Any

from django.http import Http404, HttpResponse, HttpResponsePermanentRedirect
from django.urls import resolve
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from index_site.api.base import ReadView
from index_site.api.openapi import document
from index_site.api.shapes.common import api_url

_PARTS = (
    *("docs", "schema", "servers", "components", "lookup", "assessments", "evidence"),
    *("changes", "advisories", "corrections", "editions", "guides"),
)


@extend_schema(exclude=True)
class Root(ReadView):
    def get(self, request: Request) -> Response:
        return Response({part: api_url(part) for part in _PARTS})


@extend_schema(exclude=True)
class Schema(ReadView):
    def get(self, request: Request) -> Response:
        return Response(document())


@extend_schema(exclude=True)
class Nowhere(ReadView):
    def get(self, request: Request, **_: Any) -> HttpResponse:
        # This route matches everything, so Django's own redirect to a final slash never sees a 404.
        if not request.path_info.endswith("/") and resolve(f"{request.path_info}/").url_name != "api-nowhere":
            return HttpResponsePermanentRedirect(
                request.get_full_path(force_append_slash=True), preserve_request=request.method != "GET"
            )
        raise Http404

    post = put = patch = delete = get
