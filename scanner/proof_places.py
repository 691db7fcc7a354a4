"""Where a claim's token goes, and the hosts that speak for none of their tenants."""

from urllib.parse import urlsplit

DNS_LABEL = "_mcp-index"
WELL_KNOWN_PATH = "/.well-known/mcp-index-claim.txt"
REPOSITORY_FILE = ".mcp-index-claim"

# These put many people's servers or files under one name, told apart by path.
_SHARED_DOMAINS = (
    "smithery.ai",
    "glama.ai",
    "composio.dev",
    "gitmcp.io",
    "mcp.run",
    "pipedream.net",
    "github.com",
    "githubusercontent.com",
    "gitlab.com",
    "bitbucket.org",
    "codeberg.org",
    "huggingface.co",
    "script.google.com",
    "sites.google.com",
    "docs.google.com",
    "storage.googleapis.com",
    "s3.amazonaws.com",
    "medium.com",
)


def dns_name(endpoint: str) -> str:
    """Under the endpoint's own host. A parent domain may be a hosting company's."""
    return f"{DNS_LABEL}.{urlsplit(endpoint).hostname}"


def well_known_url(endpoint: str) -> str:
    return _https_origin(endpoint) + WELL_KNOWN_PATH


def repository_file_url(repository: str) -> str:
    """The address at which a forge other than GitHub serves the default branch's file, with no redirect."""
    parts = urlsplit(repository)
    origin, host = _https_origin(repository), parts.hostname or ""
    if host.startswith("gitlab."):
        return f"{origin}{parts.path}/-/raw/HEAD/{REPOSITORY_FILE}"
    if host == "codeberg.org" or host.startswith(("gitea.", "forgejo.")):
        return f"{origin}/api/v1/repos{parts.path}/raw/{REPOSITORY_FILE}"
    return f"{origin}{parts.path}/raw/HEAD/{REPOSITORY_FILE}"


def is_shared_host(host: str) -> bool:
    name = f".{host.lower().rstrip('.')}"
    return any(name.endswith(f".{domain}") for domain in _SHARED_DOMAINS)


def _https_origin(url: str) -> str:
    """Always HTTPS: anyone on the path could forge a plain reply."""
    parts = urlsplit(url)
    origin = parts.netloc if parts.scheme == "https" else parts.netloc.removesuffix(f":{parts.port}")
    return f"https://{origin}"
