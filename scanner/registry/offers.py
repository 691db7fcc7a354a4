"""The components that an entry lists, and what in it cannot be scanned."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal

from scanner.attribution import namespace_attribution, namespace_domain
from scanner.discovery.urls import parse_url
from scanner.packages.identity import PackageRef, parse_target
from scanner.registry.entries import Entry, Input, Package, Remote
from scanner.registry.recipes import recipe_of
from scoring.endpoint_url import endpoint_identifier
from scoring.evidence.package import Recipe
from scoring.evidence.publisher import Attribution, ListedInput
from scoring.evidence.record import Frozen
from scoring.secrets import REDACTED

_TEMPLATED = re.compile(r"[{}<>]|%7[bd]", re.IGNORECASE)
_SHA256 = re.compile(r"[0-9a-f]{64}")
_ASSIGNED_NAME = re.compile(r"([A-Za-z_]\w*)(?:=|$)")
_HAS_VARIABLE = "The address holds a variable that each user fills in, so there is nothing for us to probe."
_IS_REDACTED = "Our staff have redacted a part of this address, so we do not use it."
_IS_LOCAL = "This is where the package listens on its user's own machine, so we never probe it."


class Offer(Frozen, frozen=True):
    """What one entry says of one component. None of it counts until the entry can speak for that."""

    identifier: str
    ecosystem: str = ""
    version: str = ""
    sha256: str = ""
    recipe: Recipe = Recipe()
    inputs: tuple[ListedInput, ...] = ()


class NotScanned(Frozen, frozen=True):
    """`code` is templated, local, redacted or malformed."""

    code: str
    what: str
    why: str


def offers_of(entry: Entry) -> tuple[list[Offer], list[NotScanned]]:
    found = [_endpoint(remote) for remote in entry.remotes]
    # Of two ways to start one package, we can use the one over stdio.
    found += map(_package, sorted(entry.packages, key=lambda package: package.transport != "stdio"))
    found += (NotScanned("local", item.local_url, _IS_LOCAL) for item in entry.packages if item.local_url)
    found += (NotScanned("malformed", "", fault) for fault in entry.faults)
    offers: dict[str, Offer] = {}
    for offer in found:
        if isinstance(offer, Offer):
            offers.setdefault(offer.identifier, offer)
    return list(offers.values()), list(dict.fromkeys(item for item in found if isinstance(item, NotScanned)))


def publisher_of(registry_name: str) -> str:
    """Whom a namespace stands for: a domain, a GitHub account, or failing those only itself."""
    domain = namespace_domain(registry_name)
    attribution = namespace_attribution(registry_name, f"https://{domain}") if domain else None
    return attribution.publisher if attribution else registry_name.partition("/")[0].lower()


def attribution_by_address(registry_name: str, offer: Offer) -> Attribution | None:
    """An endpoint on the namespace's domain, or a bundle or image there or in its GitHub account."""
    if not offer.ecosystem:
        return namespace_attribution(registry_name, offer.identifier)
    if offer.ecosystem not in ("mcpb", "oci") or not namespace_domain(registry_name):
        return None
    name, publisher = PackageRef.from_purl(offer.identifier).name, publisher_of(registry_name)
    address = name if offer.ecosystem == "mcpb" else f"https://{name}"
    url = parse_url(address)
    on_github = url and url.host in ("github.com", "ghcr.io")
    if url and on_github and f"github.com{url.path}".lower().startswith(f"{publisher}/"):
        return Attribution(publisher, "namespace")
    return Attribution(publisher, "namespace") if namespace_attribution(registry_name, address) else None


def _endpoint(remote: Remote) -> Offer | NotScanned:
    if REDACTED in remote.url:
        return NotScanned("redacted", remote.url, _IS_REDACTED)
    if _TEMPLATED.search(remote.url):
        return NotScanned("templated", remote.url, _HAS_VARIABLE)
    try:
        identifier = endpoint_identifier(remote.url)
        if parse_url(identifier) is None:
            raise ValueError("its host is not valid")
    except ValueError as error:
        # A user name and password are not ours to repeat.
        shown = re.sub(r"//[^/]*@", "//", remote.url)
        return NotScanned("malformed", shown, f"We cannot use this address: {error}.")
    return Offer(identifier, inputs=tuple(_listed(remote.headers, "header")))


def _package(package: Package) -> Offer | NotScanned:
    if REDACTED in package.identifier:
        return NotScanned("redacted", package.identifier, _IS_REDACTED)
    try:
        ref = _reference(package)
    except ValueError as error:
        return NotScanned("malformed", package.identifier, str(error))
    inputs = [*_listed(package.environment, "environment"), *_listed(package.arguments, "argument")]
    for argument in package.runtime_arguments:
        if argument.name not in ("-e", "--env"):
            inputs += _listed([argument], "argument")
        elif assigned := _ASSIGNED_NAME.match(argument.value):  # `docker run -e NAME=...`
            inputs.append(ListedInput(assigned[1], "environment", _is_secret(argument), argument.required))
    return Offer(
        ref.identifier,
        ref.ecosystem,
        ref.version,
        package.sha256 if ref.ecosystem == "mcpb" and _SHA256.fullmatch(package.sha256) else "",
        recipe_of(package) if ref.ecosystem in ("npm", "pypi") else Recipe(),
        tuple(dict.fromkeys(inputs)),
    )


def _reference(package: Package) -> PackageRef:
    if package.type == "oci":
        host = package.base_url.removeprefix("https://").strip("/")
        names_host = "." in package.identifier.partition("/")[0] and "/" in package.identifier
        ref = parse_target(f"oci:{'' if names_host or not host else host + '/'}{package.identifier}")
        if ref.version or package.identifier.endswith(":latest"):
            return ref
    else:
        ref = PackageRef(package.type, package.identifier)
    try:
        return ref.at(package.version)
    except ValueError:
        return ref  # a range or a stray template names no release, but the package is still real


def _listed(
    inputs: Iterable[Input], place: Literal["environment", "argument", "header"]
) -> Iterator[ListedInput]:
    for item in inputs:
        if name := item.name or next((variable.name for variable in item.variables), ""):
            yield ListedInput(name, place, _is_secret(item), item.required)


def _is_secret(item: Input) -> bool:
    return item.secret or any(variable.secret for variable in item.variables)
