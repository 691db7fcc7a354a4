"""The page about the API, feeds and dataset, and the dataset's files."""

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.cache import get_conditional_response
from django.views.decorators.http import require_safe

from index_site.syndication import exports

_TYPES = {"jsonl": "application/jsonl", "csv": "text/csv; charset=utf-8", "json": "application/json"}
_ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


@require_safe
def data_page(request: HttpRequest) -> HttpResponse:
    manifests = exports.published()
    context = {
        "page_title": "API and data",
        "page_description": "The index as a keyless JSON API, Atom feeds, badges and a daily dataset.",
        "latest": next(iter(manifests), None),
        "earlier": manifests[1:],
        "requests_a_minute": settings.API_REQUESTS_A_MINUTE,
    }
    return render(request, "syndication/data.html", context)


@require_safe
def export_file(request: HttpRequest, export: str, name: str) -> HttpResponseBase:
    """Only what a manifest lists is served, so no address leads elsewhere in the data folder."""
    manifest = next((item for item in exports.published() if export in ("latest", item.id)), None)
    if manifest is None or name not in manifest.file_names:
        raise Http404
    if export == "latest":
        return _with(redirect(f"/data/{manifest.id}/{name}"), {"Cache-Control": "no-cache"})
    headers = {"ETag": f'"{manifest.id}-{name}"', "Cache-Control": "public, max-age=3600"}
    if unchanged := get_conditional_response(request, etag=headers["ETag"]):
        return _with(unchanged, headers)
    try:
        file = (exports.exports_folder() / manifest.id / name).open("rb")
    except FileNotFoundError:
        raise Http404 from None
    kind = name.rpartition(".")[2]
    content_type = _TYPES.get(kind, "text/plain; charset=utf-8")
    return _with(
        FileResponse(file, as_attachment=kind in ("jsonl", "csv"), content_type=content_type), headers
    )


def _with(response: HttpResponseBase, headers: dict[str, str]) -> HttpResponseBase:
    for name, value in (headers | _ANY_ORIGIN).items():
        response[name] = value
    return response
