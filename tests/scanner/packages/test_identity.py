import pytest
from hypothesis import given
from hypothesis import strategies as st
from packageurl import PackageURL

from scanner.packages.identity import PackageRef, parse_target

DIGEST = "sha256:" + "a" * 64


@pytest.mark.parametrize(
    ("target", "parts"),
    [
        ("npm:left-pad", ("npm", "left-pad", "")),
        (" NPM:@scope/name@1.2.3-rc.1+b ", ("npm", "@scope/name", "1.2.3-rc.1+b")),
        ("npm:JSONStream@latest", ("npm", "JSONStream", "")),
        ("pypi:My_Server.Git==1!2.0", ("pypi", "my-server-git", "1!2.0")),
        ("pypi:server@1.0", ("pypi", "server", "1.0")),
        ("nuget:Acme.Mcp@1.0.0-Beta", ("nuget", "acme.mcp", "1.0.0-beta")),
        ("oci:redis", ("oci", "docker.io/library/redis", "")),
        ("oci:mcp/time:1.2", ("oci", "docker.io/mcp/time", "1.2")),
        (f"oci:localhost:5000/a/b:1@{DIGEST}", ("oci", "localhost:5000/a/b", DIGEST)),
        ("mcpb:https://a.example/x%20y.mcpb?a=1&b=2", ("mcpb", "https://a.example/x%20y.mcpb?a=1&b=2", "")),
        ("pkg:npm/%40scope/name@1.0.0", ("npm", "@scope/name", "1.0.0")),
        ("pkg:npm/@scope/name@1.0.0", ("npm", "@scope/name", "1.0.0")),
        ("pkg:cargo/server@1.0.0", ("cargo", "server", "1.0.0")),
    ],
)
def test_a_target_is_normalised_and_survives_its_purl(target, parts):
    ref = parse_target(target)
    assert (ref.ecosystem, ref.name, ref.version) == parts
    assert PackageRef.from_purl(ref.purl) == ref
    assert PackageRef.from_purl(ref.identifier) == ref.at("")


def test_the_purl_is_the_standard_one():
    ref = parse_target("npm:@scope/name@1.0.0+b")
    assert ref.purl == str(PackageURL("npm", "@scope", "name", "1.0.0+b"))


@pytest.mark.parametrize(
    "target",
    [
        *("", "npm:", "left-pad", "gem:rails", "pkg:", "pkg:npm", "npm:a@", "npm:a b", "npm:a\nb"),
        *("npm:--registry=x", "npm:../a", "npm:@a/..", "npm:a/b", "npm:a@^1", "npm:a@file:..", "npm:a@-1"),
        *("pypi:-r", "pypi:a>=1", "pypi:a==1;b", "pypi:./a", "nuget:..", "oci:a.example/../b", "npm:é"),
        *("mcpb:file:///etc/passwd", "mcpb:https://u:p@a.example/b", "mcpb:https://[", "npm:" + "a" * 300),
    ],
)
def test_a_bad_target_gets_one_line(target):
    with pytest.raises(ValueError, match=r"\A[^\n]{10,220}\Z"):
        parse_target(target)


@given(st.sampled_from(["npm", "pypi", "nuget", "oci"]), st.text("aB1.-_/@:= \n", max_size=12))
def test_no_accepted_name_is_an_option_or_a_path(ecosystem, text):
    try:
        ref = parse_target(f"{ecosystem}:{text}")
    except ValueError:
        return
    assert ref.name[0] not in "-./"
    assert ".." not in ref.name.split("/")
    assert PackageRef.from_purl(ref.purl) == ref
