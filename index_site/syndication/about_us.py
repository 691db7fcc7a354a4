"""What the site says of itself: to crawlers, to security researchers, and to those that it scans."""

import re
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from index_site.api.shapes.common import absolute
from index_site.evidence.liveness import DAYS_TO_DEATH, DAYS_TO_DECAY

_TEXT = "text/plain; charset=utf-8"
_CONTACT = re.compile(r"https://[!-~]+|mailto:[^@]+@[^@]+")
_VALID_FOR = timedelta(days=90)


def security_contact() -> str:
    """As a URI. Empty when none is set, or when it is not valid."""
    given: str = settings.SECURITY_CONTACT
    uri = given if ":" in given else f"mailto:{given}"
    return uri if _CONTACT.fullmatch(uri) and re.fullmatch(r"[!-~]+", uri) else ""


@require_safe
def security_txt(request: HttpRequest) -> HttpResponse:
    """RFC 9116 requires a contact, so with none there is no such file."""
    if not (contact := security_contact()):
        message = (
            "No security contact is set. INDEX_SECURITY_CONTACT takes an e-mail address or an https URL.\n"
        )
        return HttpResponse(message, content_type=_TEXT, status=404)
    lines = [f"Contact: {contact}", f"Expires: {timezone.now() + _VALID_FOR:%Y-%m-%d}T00:00:00Z"]
    if settings.SITE_URL.startswith("https://"):
        lines.append(f"Canonical: {absolute(request.path)}")
    return HttpResponse("\n".join([*lines, "Preferred-Languages: en", ""]), content_type=_TEXT)


@require_safe
def robots_txt(request: HttpRequest) -> HttpResponse:
    return render(request, "syndication/robots.txt", content_type=_TEXT)


@require_safe
def scanner_page(request: HttpRequest) -> HttpResponse:
    from scanner.egress import EgressPolicy
    from scanner.egress.pacing import pace_of

    context = {
        "page_title": "Our scanner",
        "page_description": "What our scanner sends, how often, and how to reply to it or block it.",
        "user_agent": EgressPolicy.from_environment().user_agent,
        "domain_pace": pace_of("domain"),
        "address_pace": pace_of("address"),
        "days_to_decay": DAYS_TO_DECAY,
        "days_to_death": DAYS_TO_DEATH,
        "contact": security_contact(),
    }
    return render(request, "syndication/scanner.html", context)
