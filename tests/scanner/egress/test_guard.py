"""The guard, with a fake resolver and a fake dialler: nothing here opens a connection."""

import errno
import socket
from ipaddress import ip_address

import pytest

from scanner import egress as door
from scanner.egress import Egress, EgressError, EgressPolicy, MemoryRateLimiter, Registries, transport
from scanner.egress.addresses import why_not_public
from scanner.egress.pacing import retry_after
from tests.support.loopback import FakeResolver

PUBLIC = "93.184.215.14"
PUBLIC_V6 = "2606:2800:21f:cb07::1"
MIRRORS = {"INDEX_NPM_URL": "https://npm.test/repo/", "INDEX_PYPI_URL": "https://py.test"}


class Dialler(list):
    failures = {}

    async def __call__(self, address, port):
        self.append((str(address), port))
        raise self.failures.get(str(address), ConnectionRefusedError(errno.ECONNREFUSED, "refused"))


@pytest.fixture(autouse=True)
def dialled(monkeypatch):
    monkeypatch.setattr(transport, "dial", Dialler())
    return transport.dial


def policy(mode="all", allow=(), **settings):
    return EgressPolicy.from_environment(allow, environment={"INDEX_EGRESS": mode, **MIRRORS, **settings})


async def failure(url, resolver, rules=None, limiter=None, **options):
    egress = Egress(rules or policy(), resolver=resolver, limiter=limiter or MemoryRateLimiter())
    async with egress.client(**options) as client:
        with pytest.raises(EgressError) as caught:
            await client.fetch("GET", url)
    return caught.value


@pytest.mark.parametrize(
    ("address", "kind"),
    [
        (PUBLIC, None),
        (PUBLIC_V6, None),
        ("100.128.0.1", None),
        ("0.0.0.0", "unspecified"),
        ("127.9.9.9", "loopback"),
        ("::1", "loopback"),
        ("172.31.255.255", "private"),
        ("fd00::1", "private"),
        ("100.64.0.1", "carrier-grade NAT"),
        ("169.254.1.1", "link-local"),
        ("fe80::1%eth0", "link-local"),
        ("224.0.0.1", "multicast"),
        ("ff0e::1", "multicast"),
        ("::ffff:10.0.0.1", "IPv4-mapped"),
        ("::10.0.0.1", "reserved"),
        ("64:ff9b::a00:1", "NAT64"),
        ("2002:a00:1::", "6to4"),
        ("2001:0:1::1", "Teredo"),
        ("203.0.113.5", "documentation"),
        ("198.18.0.1", "reserved"),
        ("255.255.255.255", "reserved"),
    ],
)
def test_classification(address, kind):
    assert why_not_public(ip_address(address)) == kind


@pytest.mark.parametrize("answers", [["10.0.0.1"], [PUBLIC, "10.0.0.1"], ["64:ff9b::a00:1"]])
async def test_a_name_with_any_private_address_is_refused_before_connecting(answers, dialled):
    error = await failure("https://a.example/", FakeResolver({"a.example": answers}))
    assert (error.reason.code, dialled) == ("private_address", [])


@pytest.mark.parametrize(
    "url",
    [
        "http://10.0.0.1/",
        "http://[::ffff:10.0.0.1]/",
        "http://167772161/",
        "file:///etc/hosts",
        "https://user:secret@a.example/",
        "https://a.example:0/",
        "https://a.example:99999/",
        "https://a..example/",
        "https://xn--/",
        "https://a.example/\r\nX: 1",
        "https://a.example/\ud800",
        "https://a.example/" + "a" * 9000,
        "",
    ],
    ids=lambda url: ascii(url[:32]),
)
async def test_urls_that_are_never_requested(url, dialled):
    error = await failure(url, FakeResolver({"a.example": [PUBLIC], "167772161": ["10.0.0.1"]}))
    assert isinstance(error, door.Refused)
    assert "secret" not in error.reason.message
    assert not dialled


async def test_the_vetted_address_is_dialled_after_one_lookup(dialled):
    resolver = FakeResolver({"a.example": [PUBLIC]})
    await failure("https://A.example.:8443/", resolver)
    assert (dialled, resolver.asked) == ([(PUBLIC, 8443)], ["a.example"])


@pytest.mark.parametrize(
    ("mode", "url"),
    [
        ("none", "https://npm.test/a"),
        ("packages", "https://a.example/"),
        ("packages", "https://npm.test:444/"),
    ],
)
async def test_what_a_mode_excludes_is_not_resolved(mode, url):
    resolver = FakeResolver()
    error = await failure(url, resolver, policy(mode))
    assert (error.reason.code, error.ours, resolver.asked) == ("not_checked", True, [])
    assert not policy(mode).permits(url)


async def test_a_private_registry_is_reachable_but_not_for_strangers(dialled):
    resolver = FakeResolver({"npm.test": ["10.0.0.1"]})
    assert (await failure("https://npm.test/", resolver, registries=False)).reason.code == "private_address"
    assert not dialled
    await failure("https://npm.test/", resolver, policy("packages"))
    assert dialled == [("10.0.0.1", 443)]


def test_allowed_pairs_are_exact():
    rules = policy("none", ["127.0.0.1:8443"], INDEX_EGRESS_ALLOW="[::1]:80, Dev.test:443,")
    assert all(map(rules.permits, ["https://127.0.0.1:8443/a", "http://[::1]/", "https://dev.test/"]))
    assert not any(
        map(rules.permits, ["https://127.0.0.1:8444/", "https://localhost:8443/", "http://dev.test/"])
    )


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"INDEX_EGRESS": "off"}, "INDEX_EGRESS must be all, packages or none"),
        ({"INDEX_EGRESS_ALLOW": "localhost"}, "HOST:PORT"),
        ({"INDEX_EGRESS_ALLOW": "10.0.0.0/8:80"}, "HOST:PORT"),
        ({"INDEX_CONTACT_URL": "https://a.example/\nX: 1"}, "INDEX_CONTACT_URL"),
        ({"INDEX_NPM_URL": "npm.test"}, "INDEX_NPM_URL"),
    ],
)
def test_a_bad_setting_is_named_at_once(settings, named):
    with pytest.raises(door.SettingError, match=named):
        EgressPolicy.from_environment(environment=settings)


@pytest.mark.parametrize(
    ("answer", "failures", "code", "ours"),
    [
        ([], {}, "no_such_host", False),
        (socket.gaierror(socket.EAI_AGAIN, "again"), {}, "resolver_down", True),
        ([PUBLIC], {}, "connection_refused", False),
        ([PUBLIC], {PUBLIC: TimeoutError()}, "connect_timeout", False),
        ([PUBLIC], {PUBLIC: OSError(errno.ENETUNREACH, "no route")}, "no_network", True),
        ([PUBLIC], {PUBLIC: OSError(errno.EMFILE, "no descriptors")}, "no_network", True),
        ([PUBLIC_V6, PUBLIC], {PUBLIC_V6: OSError(errno.ENETUNREACH, "")}, "connection_refused", False),
    ],
)
async def test_whose_failure_it_is(answer, failures, code, ours, dialled):
    dialled.failures = failures
    error = await failure("https://a.example/", FakeResolver({"a.example": answer}))
    assert (error.reason.code, error.ours) == (code, ours)


async def test_a_resolver_that_denies_every_name_is_our_outage(monkeypatch):
    def deny(*_, **__):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    monkeypatch.setattr(socket, "getaddrinfo", deny)
    assert (await failure("https://a.example/", None)).ours
    assert await door.SystemResolver().resolve("a.example") == []


@pytest.mark.parametrize("key", ["domain:example.co.uk", f"address:{PUBLIC}"])
async def test_pace_is_kept_by_domain_and_by_address(key, dialled):
    limiter = MemoryRateLimiter()
    limiter.back_off(key, 3600)
    resolver = FakeResolver({"a.example.co.uk": [PUBLIC]})
    error = await failure("https://a.example.co.uk/", resolver, limiter=limiter)
    assert (error.reason.code, error.ours, dialled) == ("rate_limited", True, [])


def test_the_limiter_allows_a_burst_and_then_its_rate():
    clock = [0.0]
    limiter, keys = MemoryRateLimiter(lambda: clock[0]), ["domain:a.example"]
    pace = door.pace_of(keys[0])
    assert not any(limiter.acquire(keys) for _ in range(pace.burst))
    clock[0] = limiter.acquire(keys)
    assert clock[0] == 1 / pace.per_second
    assert limiter.acquire(keys) == 0
    limiter.back_off(keys[0], 30)
    assert (limiter.acquire(keys), limiter.acquire(["domain:b.example"])) == (30, 0)


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("12", 12), ("9" * 500, 86400), ("Fri, 01 Jan 2100 00:00:00 GMT", 86400), ("-1", None), ("²", None)],
    ids=range(5),
)
def test_retry_after(header, seconds):
    assert retry_after(header) == seconds


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("a.B.example.co.uk.", "example.co.uk"),
        ("x.me.github.io", "me.github.io"),
        (PUBLIC, PUBLIC),
        ("com", "com"),
    ],
)
def test_registrable_domain(host, domain):
    assert door.registrable_domain(host) == domain


def test_registries_follow_npm_and_pip_settings(tmp_path):
    (tmp_path / ".npmrc").write_text(
        '\ufeff@a:registry=https://no.test\r\nregistry = "https://${WHO}.test/"\r\n'
    )
    (tmp_path / "pip.ini").write_text("[global]\nindex-url = https://me:p%40ss@py.test/root/+simple/\n")
    found = Registries({"HOME": str(tmp_path), "WHO": "npm", "PIP_CONFIG_FILE": str(tmp_path / "pip.ini")})
    assert (found.npm, found.pypi) == ("https://npm.test", "https://py.test/root")
    assert found.pypi_index == "https://py.test/root/+simple"
    assert not found.npm_is_default
    assert found.authorization(door.origin_of(found.pypi)) == "Basic bWU6cEBzcw=="
    assert found.authorization(door.origin_of(found.npm)) is None


@pytest.mark.parametrize(
    "written", ['"https://py.test/simple"', "'https://py.test/simple/'", "https://py.test/simple  # ours"]
)
def test_quotes_and_comments_are_no_part_of_the_index_url(tmp_path, written):
    (tmp_path / "pip.ini").write_text(f"[global]\nindex-url = {written}\n")
    assert Registries({"PIP_CONFIG_FILE": str(tmp_path / "pip.ini")}).pypi_index == "https://py.test/simple"


def test_an_unusable_pip_setting_spoils_nothing_else():
    found = Registries({"PIP_INDEX_URL": "/srv/wheels", "INDEX_NPM_URL": "https://npm.test"})
    assert door.origin_of("https://npm.test") in found.origins
    assert found.authorization(door.origin_of("https://npm.test")) is None


def test_the_default_pypi_and_its_file_host_are_known():
    PyPI = pytest.importorskip("pip._internal.models.index").PyPI

    rules = policy("packages", INDEX_PYPI_URL="", PIP_CONFIG_FILE="/dev/null")
    assert rules.registries.pypi_index == PyPI.simple_url
    assert rules.permits(f"https://{PyPI.file_storage_domain}/a.whl")
