"""Routes for `loopback.serve` that behave as a NuGet feed and an image registry do, and MCP bundles."""

import base64
import gzip
import hashlib
import io
import json
import zipfile

from tests.support.loopback import Response, redirect

NUSPEC = """<?xml version="1.0" encoding="utf-8"?>
<package xmlns="http://schemas.microsoft.com/packaging/2013/05/nuspec.xsd">
  <metadata><repository type="git" url="https://github.com/acme/server.git" /></metadata>
</package>"""


def nuget_routes(base, name, versions, *, paged=False):
    """`versions` maps each version to further fields of its catalog entry. The index is at /index.json."""
    lower = name.lower()
    resources = {
        "RegistrationsBaseUrl/3.6.0": f"{base}/registration/",
        "PackageBaseAddress/3.0.0": f"{base}/flat/",
        "ReadmeUriTemplate/6.13.0": f"{base}/flat/{{lower_id}}/{{lower_version}}/readme",
    }
    routes = {
        "/index.json": Response(json={"resources": [{"@type": k, "@id": v} for k, v in resources.items()]})
    }
    leaves = []
    for written, fields in versions.items():
        version = written.lower().partition("+")[0]
        entry = {"@id": f"{base}/catalog/{version}.json", "id": name, "version": written, **fields}
        leaves.append({"catalogEntry": entry})
        package_hash = base64.b64encode(hashlib.sha512(version.encode()).digest()).decode()
        routes[f"/catalog/{version}.json"] = Response(
            json={"packageHash": package_hash, "packageHashAlgorithm": "SHA512"}
        )
        routes[f"/flat/{lower}/{version}/{lower}.nuspec"] = Response("\ufeff" + NUSPEC)
        routes[f"/flat/{lower}/{version}/readme"] = Response("<!-- mcp-name: dev.acme/server-->")
    routes["/page.json"] = Response(json={"items": leaves})
    page = {"@id": f"{base}/page.json", **({} if paged else {"items": leaves})}
    index = gzip.compress(json.dumps({"items": [page]}).encode())
    routes[f"/registration/{lower}/index.json"] = Response(index, headers={"Content-Encoding": "gzip"})
    return routes


class ImageRegistry:
    """One repository, "acme/server", behind anonymous tokens. Blobs redirect to the site `storage`."""

    def __init__(self, storage):
        self.storage = storage
        self.documents = {}

    def push(self, document, *tags, kind="manifests"):
        body = json.dumps(document).encode()
        digest = f"sha256:{hashlib.sha256(body).hexdigest()}"
        answer = Response(body, headers={"Docker-Content-Digest": digest})
        if kind == "blobs":
            self.storage.routes[f"/{digest}"] = Response(body)
            answer = redirect(f"{self.storage.url}/{digest}")
        self.documents.update({f"{kind}/{reference}": answer for reference in (digest, *tags)})
        return {"digest": digest}

    def push_image(self, labels, *tags, created="2026-05-01T10:00:00.123456789Z"):
        config = self.push({"created": created, "config": {"Labels": labels}}, kind="blobs")
        return self.push({"config": config, "layers": []}, *tags)

    def __call__(self, request):
        if request.path == "/token":
            allowed = request.query == {"service": "test", "scope": "repository:acme/server:pull"}
            return Response(json={"access_token": "anonymous"}) if allowed else Response(status=403)
        if request.headers.get("authorization") != "Bearer anonymous":
            challenge = f'Bearer realm="https://{request.headers["host"]}/token",service="test"'
            return Response(status=401, headers={"WWW-Authenticate": challenge})
        if request.path == "/v2/acme/server/tags/list" and self.documents:
            return Response(json={"name": "acme/server", "tags": ["some"]})
        return self.documents.get(request.path.removeprefix("/v2/acme/server/"))


def bundle(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
