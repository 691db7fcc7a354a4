"""`/servers/<slug>/plan/`: untick tools, see Exposure fall, and copy each client's setting.

A choice lives in the address as one bit a tool, so that it can be shared whatever the number of tools.
"""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import parse_qs, urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from index_site.assessments.headlines import headline_of
from index_site.catalogue.addresses import server_at
from scoring.canonical import digest
from scoring.editions import Edition, find_edition
from scoring.exposure.facts import ToolFacts, facts_of
from scoring.exposure.rules import ActionClass, rules_of
from scoring.least_privilege.plan import PRESETS, plan, preset
from scoring.least_privilege.snippets import CLIENTS, LABEL, LABEL_RULE, WITHOUT_SNIPPET, label_for, snippets

Choice = dict[str, list[str]]
_LONGEST_FORM = 100_000


@csrf_exempt  # a POST only redirects to the address of its choice
@require_http_methods(["GET", "HEAD", "POST"])
def plan_page(request: HttpRequest, slug: str) -> HttpResponse:
    server = server_at(slug)
    if server.slug != slug:
        return redirect(f"{server.get_absolute_url()}plan/?{request.GET.urlencode()}", permanent=True)
    parts, asked = headline_of(server.pk).parts, request.GET.get("component")
    part = next((part for part in parts if str(part.component.pk) == asked), next(iter(parts), None))
    if part and part.borrowed:
        return redirect(f"{part.component.server.get_absolute_url()}plan/?component={part.component.pk}")
    standing = part.standings.get("exposure") if part else None
    context: dict[str, Any] = {
        "page_title": f"Least privilege for {server.name}",
        "page_description": "Choose the tools that you need, and get the setting that hides the rest.",
        "section": "servers",
        "server": server,
        "component": part and part.component,
        "standing": standing,
    }
    facts = facts_of(standing.assessment.scorecard) if standing else None
    if not (part and standing and facts and facts.tools):
        return render(request, "checkup/plan.html", context)
    tools = sorted(facts.tools, key=lambda tool: tool.name)
    # The bits mean something only for these very names.
    listing = digest([tool.name for tool in tools])[:10]
    if request.method == "POST":
        form = parse_qs(request.read(_LONGEST_FORM).decode("utf-8", "replace"))
        return redirect(f"{request.path}?component={part.component.pk}&{_as_query(form, tools, listing)}")
    clients = [client for client in CLIENTS if part.component.is_endpoint or client != "mcp-remote"]
    edition = find_edition("exposure", standing.edition)
    context |= _planned(dict(request.GET.lists()), tools, listing, edition, label_for(slug), clients)
    return render(request, "checkup/plan.html", context | {"facts": facts})


def _last(choice: Choice, name: str) -> str:
    return choice.get(name, [""])[-1]


def _as_query(form: Choice, tools: Sequence[ToolFacts], listing: str) -> str:
    ticked, shown = set(form.get("tool", ())), _last(form, "list")[:10]
    if _last(form, "preset") in PRESETS:
        kept = preset(_last(form, "preset"), tools)
        ticked, shown = {str(index) for index, tool in enumerate(tools) if tool.name in kept}, listing
    bits = sum(1 << index for index in range(len(tools)) if str(index) in ticked)
    choice = {
        "list": shown,
        "keep": f"{bits:x}",
        "control": [control[:20] for control in form.get("control", [])[:10]],
        "name": _last(form, "name").strip()[:100],
    }
    return urlencode(choice, doseq=True)


def _planned(
    choice: Choice, tools: Sequence[ToolFacts], listing: str, edition: Edition, usual: str, clients: list[str]
) -> dict[str, Any]:
    bits = _last(choice, "keep")
    is_readable = _last(choice, "list") == listing and re.fullmatch(r"[0-9a-f]{1,1100}", bits)
    mask = int(bits, 16) if is_readable else -1
    kept = {tool.name for index, tool in enumerate(tools) if mask >> index & 1}
    controls = [
        item for item in rules_of(edition).controls if any(t.action_class in item.classes for t in tools)
    ]
    result = plan(
        tools, edition, kept, [item.id for item in controls if item.id in choice.get("control", ())]
    )
    label = _last(choice, "name")[:100] or usual
    label_problem = "" if LABEL.fullmatch(label) else LABEL_RULE
    outdated = bool(bits) and not is_readable
    rows = [(index, tool, tool.name in kept) for index, tool in enumerate(tools)]
    groups = [(name, [row for row in rows if row[1].action_class is name]) for name in reversed(ActionClass)]
    return {
        "plan": result,
        "total": len(tools),
        "listing": listing,
        "outdated": outdated,
        "groups": [(name, group, sum(row[2] for row in group)) for name, group in groups if group],
        "presets": [(name, title, preset(name, tools) == kept) for name, title in PRESETS.items()],
        "controls": [(control, control.id in result.controls) for control in controls],
        "label": label,
        "label_problem": label_problem,
        "snippets": [] if label_problem or outdated else snippets(result, label, clients),
        "without_snippet": WITHOUT_SNIPPET.items(),
    }
