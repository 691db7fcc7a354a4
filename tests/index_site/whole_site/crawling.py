"""Follows the site's links, and knows from its routes which kinds of page there are."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import parse_qsl, urldefrag, urljoin, urlsplit

from django.conf import settings
from django.urls import Resolver404, URLResolver, get_resolver, resolve

# Of addresses that differ only in the values in their query, such as a dispute link for each of 364 tools.
_VALUES_TRIED = 2
_LOADING = {"script": "src", "img": "src", "iframe": "src", "object": "data", "form": "action"}
_LOADING_LINKS = {"stylesheet", "icon", "preload", "prefetch", "preconnect"}


class Document(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.ids, self.links, self.loads, self.inline = Counter(), Counter(), [], [], []
        self.title, self.text, self._within = "", [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        values, self._within = dict(attributes), tag
        self.tags[tag] += 1
        if "id" in values:
            self.ids[values["id"]] += 1
        if tag in ("a", "link") and "href" in values:
            (self.loads if values.get("rel") in _LOADING_LINKS else self.links).append(values["href"])
        if values.get(_LOADING.get(tag)) and values.get("method") != "post":
            # A form's fragment is on the page that answers it.
            self.loads.append(urldefrag(values[_LOADING[tag]]).url)
        if tag == "style" or (tag == "script" and "src" not in values):
            self.inline.append(tag)
        self.inline += [name for name in values if name == "style" or name.startswith("on")]

    def handle_endtag(self, tag):
        self._within = ""

    def handle_data(self, data):
        if self._within == "title" and self.tags["title"] == 1:
            self.title += data
        self.text.append(data)


@dataclass
class Visit:
    address: str
    found_on: str
    status: int
    headers: dict
    body: str
    document: Document | None
    fragments: set = field(default_factory=set)

    @property
    def route(self):
        return route_of(self.address)

    @property
    def is_page(self):
        return self.status == 200 and self.document is not None


def crawl(client, *starts, within="/"):
    """Every visit by its address. All paths are followed, and all links to a fragment."""
    visits, tried, fragments = {}, Counter(), defaultdict(set)
    pending = [(start, "") for start in starts]
    for link, found_on in pending:
        address, fragment = urldefrag(link)
        parts = urlsplit(address)
        if fragment:
            fragments[address].add(fragment)
        shape = (parts.path, tuple(sorted(name for name, _ in parse_qsl(parts.query))))
        if address in visits or (tried[shape] >= _VALUES_TRIED and not fragment):
            continue
        tried[shape] += 1
        visit = visits[address] = _visit(client, address, found_on)
        onward = [*visit.document.links, *visit.document.loads] if visit.document else []
        onward += [visit.headers["Location"]] if "Location" in visit.headers else []
        targets = (urljoin(address, href).removeprefix(settings.SITE_URL) for href in dict.fromkeys(onward))
        pending += [(target, address) for target in targets if is_ours(target) and re.match(within, target)]
    for address, names in fragments.items():
        visits[address].fragments = names
    return visits


def is_ours(address):
    return not any(urlsplit(address)[:2])


def route_of(address):
    try:
        return resolve(urlsplit(address).path).route
    except Resolver404:
        return None


def routes(patterns=None, prefix=""):
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + (str(entry.pattern).removeprefix("^") if prefix else str(entry.pattern))
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, route)
        else:
            yield route


def _visit(client, address, found_on):
    response = client.get(address)
    body = response.getvalue().decode(errors="replace")
    is_html = response.get("Content-Type", "").startswith("text/html") and body
    document = Document(body) if is_html else None
    return Visit(address, found_on, response.status_code, dict(response.headers), body, document)
