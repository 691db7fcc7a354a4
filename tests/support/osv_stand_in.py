"""OSV's bucket and query API on loopback, and made-up records to put in them.

osv = OsvStandIn([advisory("GHSA-test-0001", "left-pad", introduced="0", fixed="1.2.0")])
with serve(osv) as site:
    settings = osv.environment(site)
"""

import io
import json
import zipfile
from urllib.parse import unquote

from scanner.advisories.osv_format import read_document
from scanner.advisories.ranges import covers
from scanner.advisories.records import AdvisoryRecord, package_key
from tests.support.loopback import Response


def advisory(identifier, name, *, ecosystem="npm", events=None, versions=None, kind="ECOSYSTEM", **fields):
    """`introduced`, `fixed` and `last_affected` make one range; other keywords are top-level fields."""
    events = events or [
        {key: fields.pop(key)} for key in ("introduced", "fixed", "last_affected") if key in fields
    ]
    affected = {"package": {"ecosystem": ecosystem, "name": name}}
    if events:
        affected["ranges"] = [{"type": kind, "events": events}]
    if versions:
        affected["versions"] = versions
    return {
        "id": identifier,
        "modified": "2026-03-01T00:00:00Z",
        "published": "2026-03-01T00:00:00Z",
        "summary": f"A made-up flaw in {name}",
        "affected": [affected],
        **fields,
    }


def record_of(document):
    (record,) = read_document("test", json.dumps(document).encode())
    assert isinstance(record, AdvisoryRecord), record
    return record


def zipped(documents):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for document in documents:
            archive.writestr(f"{document['id']}.json", json.dumps(document))
    return buffer.getvalue()


class OsvStandIn:
    """`overrides` answers a path, such as "/bucket/npm/all.zip", with a Response of the test's own."""

    def __init__(self, documents=(), *, page_size=1000):
        self.documents = {}
        self.overrides = {}
        self.page_size = page_size
        self.put(*documents)

    def put(self, *documents):
        self.documents.update({document["id"]: document for document in documents})

    def environment(self, site):
        return {"INDEX_OSV_URL": f"{site.url}/bucket", "INDEX_OSV_API_URL": f"{site.url}/api"}

    def __call__(self, request):
        path = unquote(request.path)
        if path in self.overrides:
            return self.overrides[path]
        match path.split("/")[1:]:
            case ["bucket", folder, name]:
                return self._file(folder, name)
            case ["api", "v1", "querybatch"] if request.method == "POST":
                queries = request.json()["queries"]
                if len(queries) > 1000:
                    return Response(json={"code": 3, "message": "Too many queries."}, status=400)
                return Response(json={"results": [self._result(query) for query in queries]})
            case ["api", "v1", "vulns", identifier] if identifier in self.documents:
                return Response(json=self.documents[identifier])
        return None

    def _file(self, folder, name):
        held = [document for document in self.documents.values() if folder in _folders(document)]
        if name == "all.zip":
            return Response(zipped(held))
        if name == "modified_id.csv":
            lines = (f"{document['modified']},{document['id']}\n" for document in held)
            return Response("".join(sorted(lines, reverse=True)))
        return next((Response(json=document) for document in held if name == f"{document['id']}.json"), None)

    def _result(self, query):
        hits = [
            {"id": document["id"], "modified": document["modified"]}
            for document in self.documents.values()
            if _answers(document, query)
        ]
        start = int(query.get("page_token", 0))
        end = start + self.page_size
        result = {"vulns": hits[start:end]} if hits else {}
        return {**result, "next_page_token": str(end)} if end < len(hits) else result


def _folders(document):
    return {entry["package"]["ecosystem"] for entry in document.get("affected", [])} or {"[EMPTY]"}


def _answers(document, query):
    package = query["package"]
    if "withdrawn" in document or package["ecosystem"] not in _folders(document):
        return False
    key = package_key(package["ecosystem"].lower(), package["name"])
    entries = [entry for entry in record_of(document).affected if entry.key == key]
    return bool(entries) and ("version" not in query or covers(entries, query["version"]) is True)
