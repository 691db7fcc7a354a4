import asyncio
import json
import shutil
from datetime import timedelta

import pytest

from scanner.packages import npm_install
from scanner.packages.installer import InstallLimits
from scanner.packages.tree import resolve_tree
from scoring.evidence.package import Dependency, Release
from tests.support.loopback import Response, egress_for, environment_for, redirect, serve
from tests.support.needs import require
from tests.support.package_registry import FIRST_PUBLISHED, package_registry, read, tarball


@pytest.fixture(autouse=True)
def npm():
    require(shutil.which("npm"), "npm")


@pytest.fixture
def elsewhere():
    with serve(lambda _: Response(tarball({"package.json": '{"name": "x", "version": "1.0.0"}'}))) as site:
        yield site


async def resolve(registry, target, *others, **options):
    release = (await read(registry, target)).release.found
    return await resolve_tree(registry.egress(*others), release, FIRST_PUBLISHED, **options)


async def test_an_npm_tree_has_real_names_and_shortest_paths(registry, tmp_path):
    (tmp_path / ".npmrc").write_text("package-lock=false\nignore-scripts=false\n")
    (tmp_path / "package.json").write_text('{"workspaces": ["**"]}')
    marker = tmp_path / "ran"
    registry.publish_npm("deep", "1.0.0", deprecated="Old", scripts={"install": f"echo > {marker}"})
    registry.publish_npm("real", "1.0.0", dependencies={"deep": "1"})
    registry.publish_npm("real", "2.0.0")
    registry.publish_npm("@a/middle", "1.0.0", dependencies={"real": "1"})
    needs = {"@a/middle": "1", "alias": "npm:real@2"}
    registry.publish_npm("notes", "1.0.0", dependencies=needs, devDependencies={"missing": "1"})
    resolution = await resolve(registry, "npm:notes", work_dir=tmp_path)
    assert resolution.evidence.found.dependencies == (
        Dependency("@a/middle", "1.0.0", withdrawn=False),
        Dependency("deep", "1.0.0", ("@a/middle", "real"), install_script=True, withdrawn=True),
        Dependency("real", "1.0.0", ("@a/middle",), withdrawn=False),
        Dependency("real", "2.0.0", withdrawn=False),
    )
    assert resolution.evidence.receipt.bound_to["version"] == "1.0.0"
    assert sorted(path.name for path in tmp_path.iterdir()) == [".npmrc", "package.json"]


async def test_a_dependency_is_bundled_unless_the_registrys_copy_is_installed_too(registry):
    needs = {"private": "1.0.0", "twin": "1.0.0"}
    files = {
        f"node_modules/{name}/package.json": json.dumps({"name": name, "version": "1.0.0"}) for name in needs
    }
    registry.publish_npm("twin", "1.0.0")
    registry.publish_npm("middle", "1.0.0", dependencies={"twin": "1"})
    registry.publish_npm(
        "notes", "1.0.0", dependencies=needs | {"middle": "1"}, bundleDependencies=list(needs), files=files
    )
    assert (await resolve(registry, "npm:notes")).evidence.found.dependencies == (
        Dependency("middle", "1.0.0", withdrawn=False),
        Dependency("private", "1.0.0", bundled=True),
        Dependency("twin", "1.0.0", ("middle",), withdrawn=False),
    )


async def test_a_pypi_tree_today_and_as_of_a_date(registry, monkeypatch, elsewhere):
    monkeypatch.setenv("UV_INDEX", elsewhere.url)
    registry.publish_pypi("deep", "1.0")
    registry.publish_pypi("middle", "1.0")
    registry.publish_pypi("middle", "2.0", requires=["deep==1.0"])
    registry.publish_pypi("notes", "1.0", requires=["middle", "missing; extra == 'dev'"])
    today = await resolve(registry, "pypi:notes", elsewhere)
    then = await resolve(registry, "pypi:notes", as_of=FIRST_PUBLISHED + timedelta(days=1))
    assert today.evidence.found.dependencies == (
        Dependency("deep", "1.0", ("middle",), withdrawn=False),
        Dependency("middle", "2.0", withdrawn=False),
    )
    assert then.evidence.found.dependencies == (Dependency("middle", "1.0", withdrawn=False),)
    assert elsewhere.connections == 0


async def test_a_pinned_dependency_that_was_yanked_is_marked(registry):
    registry.publish_pypi("deep", "1.0", yanked=True)
    registry.publish_pypi("notes", "1.0", requires=["deep==1.0"])
    tree = (await resolve(registry, "pypi:notes")).evidence.found
    assert tree.dependencies == (Dependency("deep", "1.0", withdrawn=True),)


async def test_a_mirror_cannot_vouch_for_a_dependency(mirror):
    mirror.publish_pypi("deep", "1.0")
    mirror.publish_pypi("notes", "1.0", requires=["deep"], requires_python=">=3.14")
    assert (await resolve(mirror, "pypi:notes")).evidence.found.dependencies == (Dependency("deep", "1.0"),)


async def test_the_registry_is_reached_over_tls(monkeypatch, tmp_path):
    with package_registry(tls=True, host="registry.test") as registry:
        monkeypatch.setenv("SSL_CERT_FILE", environment_for(tmp_path)["SSL_CERT_FILE"])
        monkeypatch.setenv("NODE_EXTRA_CA_CERTS", environment_for(tmp_path)["SSL_CERT_FILE"])
        registry.publish_npm("notes", "1.0.0")
        assert (await resolve(registry, "npm:notes")).evidence.found.dependencies == ()


@pytest.mark.parametrize("route", ["url", "tls", "git", "file", "shrinkwrap", "redirect"])
async def test_npm_cannot_be_steered_elsewhere(registry, elsewhere, tmp_path, monkeypatch, route):
    # As with an npm too old to know these settings, so that our own guards are what is tested.
    for setting in ("allow_git", "allow_file", "allow_directory"):
        monkeypatch.delitem(npm_install._SETTINGS, setting)
    (tmp_path / "package.json").write_text('{"name": "x", "version": "1.0.0"}')
    url = f"{elsewhere.url}/x.tgz"
    wanted = {
        "url": url,
        "tls": f"https://{elsewhere.pair}/x.tgz",
        "git": f"git+{elsewhere.url}/x.git",
        "file": f"file:{tmp_path}",
    }.get(route, "1.0.0")
    registry.publish_npm("x", "1.0.0")
    packages = {"": {"dependencies": {"x": "1.0.0"}}, "node_modules/x": {"version": "1.0.0", "resolved": url}}
    shrinkwrap = {"npm-shrinkwrap.json": json.dumps({"lockfileVersion": 3, "packages": packages})}
    registry.publish_npm(
        "notes", "1.0.0", dependencies={"x": wanted}, files=shrinkwrap if route == "shrinkwrap" else {}
    )
    if route == "redirect":
        registry.overrides["/npm/x"] = redirect(url)
    resolution = await resolve(registry, "npm:notes", elsewhere)
    assert (resolution.evidence.reason.code, resolution.lock) == ("non_registry_dependency", "")
    assert elsewhere.connections == 0


@pytest.mark.parametrize("route", ["url", "git", "file", "link"])
async def test_uv_cannot_be_steered_elsewhere(registry, elsewhere, tmp_path, route):
    url = f"{elsewhere.url}/x-1.0-py3-none-any.whl"
    (tmp_path / "setup.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    wanted = {
        "url": f"x @ {url}",
        "git": f"x @ git+{elsewhere.url}/x.git",
        "file": f"x @ {tmp_path.as_uri()}",
    }
    registry.publish_pypi("x", "1.0")["url"] = url
    registry.publish_pypi("notes", "1.0", requires=[wanted.get(route, "x")])
    resolution = await resolve(registry, "pypi:notes", elsewhere)
    assert resolution.evidence.reason.code == "non_registry_dependency"
    assert (elsewhere.connections, (tmp_path / "ran").exists()) == (0, False)


@pytest.mark.parametrize("prefix", ["", "git+"])
async def test_an_optional_outsider_does_not_pass_for_a_whole_tree(registry, elsewhere, prefix):
    registry.publish_npm("notes", "1.0.0", optionalDependencies={"x": f"{prefix}{elsewhere.url}/x.tgz"})
    resolution = await resolve(registry, "npm:notes", elsewhere)
    assert (resolution.evidence.reason.code, elsewhere.connections) == ("non_registry_dependency", 0)


@pytest.mark.parametrize("target", ["npm:notes", "pypi:notes"])
async def test_a_private_registry_gets_its_login_and_the_lock_does_not(registry, target):
    registry.publish_npm("notes", "1.0.0")
    registry.publish_pypi("notes", "1.0")
    release = (await read(registry, target)).release.found
    registry.site.requests.clear()
    settings = {name: url.replace("//", "//me:pass%40word@") for name, url in registry.environment.items()}
    resolution = await resolve_tree(egress_for(environment=settings), release, FIRST_PUBLISHED)
    assert registry.site.requests[0].headers["authorization"] == "Basic bWU6cGFzc0B3b3Jk"
    assert resolution.evidence.found is not None
    assert "pass" not in resolution.lock


async def test_a_source_dependency_is_not_built(registry, tmp_path):
    registry.publish_pypi(
        "x", "1.0", sdist_only=True, files={"setup.py": f"open({str(tmp_path / 'ran')!r}, 'w')"}
    )
    registry.publish_pypi("notes", "1.0", requires=["x"])
    assert (await resolve(registry, "pypi:notes")).evidence.reason.code == "needs_build"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("target", ["npm:notes", "pypi:notes"])
async def test_a_missing_dependency_is_named(registry, target):
    registry.publish_npm("notes", "1.0.0", dependencies={"lost-one": "1"})
    registry.publish_pypi("notes", "1.0", requires=["lost-one"])
    reason = (await resolve(registry, target)).evidence.reason
    assert reason.code == "dependency_missing"
    assert "lost-one" in reason.message
    assert registry.site.pair not in reason.message


async def test_a_file_swapped_since_the_reading_is_refused(registry):
    registry.publish_pypi("notes", "1.0")
    release = (await read(registry, "pypi:notes")).release.found
    registry.publish_pypi("notes", "1.0", script="changed = True")
    resolution = await resolve_tree(registry.egress(), release, FIRST_PUBLISHED)
    assert resolution.evidence.reason.code == "digest_conflict"


async def test_time_and_disk_are_limited(registry):
    registry.publish_pypi("notes", "1.0", requires=["slow"])
    registry.overrides["/python/simple/slow/"] = lambda _: asyncio.sleep(600)
    slow = await resolve(registry, "pypi:notes", limits=InstallLimits(seconds=0.3))
    large = await resolve(registry, "pypi:notes", limits=InstallLimits(disk_bytes=1000))
    assert (slow.evidence.reason.code, large.evidence.reason.code) == ("install_timeout", "install_too_large")


@pytest.mark.parametrize(
    ("ecosystem", "code"), [("npm", "not_checked"), ("pypi", "not_checked"), ("nuget", "unsupported")]
)
async def test_nothing_is_started_for_what_is_excluded(registry, ecosystem, code):
    egress = egress_for(environment=registry.environment | {"INDEX_EGRESS_ALLOW": ""})
    resolution = await resolve_tree(egress, Release(ecosystem, "notes", "1.0.0"), FIRST_PUBLISHED)
    assert (resolution.evidence.reason.code, registry.site.connections) == (code, 0)
