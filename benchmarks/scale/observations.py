"""Invented observations of a real listing, around a real tool list. They are the same on every run."""

import json
import random
from functools import cache

from msgspec.structs import replace

from scoring.evidence import discovery
from scoring.evidence.artifact import ArtifactIntegrity
from scoring.evidence.endpoint import Outcome, Probe
from scoring.evidence.history import Liveness
from scoring.evidence.package import Capture
from scoring.evidence.publisher import Attribution
from scoring.evidence.supply_chain import Provenance, Repository
from scoring.evidence.surface import Definitions, Handshake
from tests.support import dossiers
from tests.support.needs import SHARED_DATA

_LOGIN_WALLS, _UNREACHABLE, _NOT_CAPTURED = 0.4, 0.15, 0.4
_ENDPOINT_SAFEGUARDS = (discovery.Hsts, discovery.Dnssec, discovery.SecurityTxt, discovery.HttpsEnforced)


@cache
def tool_lists():
    files = sorted((SHARED_DATA / "tools").glob("*.json"))
    return [json.loads(path.read_bytes())["tools"] for path in files]


def observations_of(component, at):
    """None for the ecosystems of which we read no tools."""
    if component.ecosystem not in ("", "npm", "pypi"):
        return []
    chance = random.Random(component.identifier)
    claims = [claim for claim in dossiers.APPROVAL_CLAIMS + dossiers.OTHER_CLAIMS if chance.random() < 0.3]
    dossier = _endpoint(chance, claims) if component.is_endpoint else _package(chance, claims, component)
    dossier = dossiers.changed(dossier, Liveness, days_up=chance.choice([30, 30, 30, 29, 27, 20]))
    tools = dossiers.catalogue(*chance.choice(tool_lists()))
    return [
        replace(
            record,
            subject=component.identifier if component.is_endpoint else record.subject,
            observed_at=at,
            details=replace(record.found, tools=tools)
            if isinstance(record.found, Definitions)
            else record.details,
        )
        for record in dossier.evidence
    ]


def _endpoint(chance, claims):
    luck = chance.random()
    dossier = dossiers.without(dossiers.hosted(login_wall=luck < _LOGIN_WALLS, claims=claims), Attribution)
    if luck > 1 - _UNREACHABLE:
        dossier = dossiers.changed(dossier, Probe, outcome=Outcome.UNREACHABLE, http_status=None)
        return dossiers.unchecked(dossier, Handshake, Definitions, discovery.Tls, *_ENDPOINT_SAFEGUARDS)
    return _lacking_some(dossier, chance, _ENDPOINT_SAFEGUARDS)


def _package(chance, claims, component):
    dossier = dossiers.package(identifier=component.identifier, claims=claims)
    if chance.random() < _NOT_CAPTURED:
        dossier = dossiers.unchecked(dossier, Capture, Handshake, Definitions, ArtifactIntegrity)
    return _lacking_some(dossier, chance, (Provenance, Repository))


def _lacking_some(dossier, chance, kinds):
    lacking = [kind for kind in kinds if chance.random() < 0.5]
    return dossiers.absent(dossier, *lacking) if lacking else dossier
