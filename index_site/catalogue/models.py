from urllib.parse import unquote, urlsplit

import msgspec
from django.db import models
from django.utils import timezone

from index_site.catalogue.categories import Category
from scoring.evidence.package import Recipe


class Provider(models.Model):
    """A publisher in the reviewed catalogue, or a Registry namespace."""

    slug = models.SlugField(max_length=220, unique=True)
    name = models.CharField(max_length=255)
    reviewed = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/providers/{self.slug}/"


class Server(models.Model):
    """A named product with a page: an entry of the starter catalogue, a Registry name, or both."""

    slug = models.SlugField(max_length=220, unique=True)
    name = models.CharField(max_length=255)
    description = models.TextField(blank=True)
    provider = models.ForeignKey(Provider, models.PROTECT, related_name="servers")
    registry_name = models.CharField(max_length=255, blank=True)
    reviewed = models.BooleanField(default=False, help_text="Its facts come from the reviewed catalogue.")
    category = models.CharField(max_length=40, choices=Category, blank=True)
    category_reviewed = models.BooleanField(default=False)
    website_url = models.TextField(blank=True)
    repository_url = models.TextField(blank=True)
    deprecation = models.TextField(blank=True, help_text="Why the publisher deprecated it; empty if not.")
    dead_at = models.DateTimeField(null=True, blank=True)
    dead_reason = models.TextField(blank=True)
    withdrawn = models.BooleanField(default=False, help_text="The Registry marks it deleted.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["registry_name"],
                condition=~models.Q(registry_name=""),
                name="one_server_a_registry_name",
            )
        ]
        indexes = [models.Index(fields=["registry_name"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return f"/servers/{self.slug}/"


class FormerSlug(models.Model):
    """An old or merged address, which keeps resolving."""

    slug = models.SlugField(max_length=220, unique=True)
    server = models.ForeignKey(Server, models.CASCADE, related_name="former_slugs")

    def __str__(self) -> str:
        return self.slug


class Cohort(models.TextChoices):
    HOSTED = "hosted", "Hosted services"
    PACKAGES = "packages", "Local packages"
    BRIDGES = "bridges", "Bridges"


def label_of(identifier: str, ecosystem: str) -> str:
    """What people call a component: a package's name, or a URL without its scheme."""
    if not ecosystem:
        return identifier.removeprefix("https://")
    return unquote(identifier.partition("/")[2].partition("?")[0])


class Component(models.Model):
    """One endpoint or package. It is scanned and ranked once, however many servers list it."""

    identifier = models.CharField(max_length=2000, unique=True, help_text="A URL, or a purl with no version.")
    cohort = models.CharField(max_length=10, choices=Cohort)
    ecosystem = models.CharField(max_length=40, blank=True, help_text="Empty for an endpoint.")
    server = models.ForeignKey(
        Server, models.PROTECT, related_name="own_components", help_text="The one that lends it a name."
    )
    servers = models.ManyToManyField(Server, through="Link", related_name="components")
    pinned_version = models.CharField(max_length=255, blank=True, help_text="Empty: follow the latest.")
    expected_sha256 = models.CharField(max_length=64, blank=True, help_text="For an MCPB file.")
    version = models.CharField(max_length=255, blank=True, help_text="The release that is assessed.")
    recipe = models.JSONField(default=dict, blank=True)
    documentation_urls = models.JSONField(default=list, blank=True, help_text="First-party pages to read.")
    attribution_page = models.TextField(blank=True, help_text="A page that names publisher and endpoint.")
    connection_model = models.TextField(blank=True, help_text="How a bridge reaches its upstreams.")
    note = models.TextField(blank=True)
    listed = models.BooleanField(default=True, help_text="Alive, and listed by a server that is.")
    dead_at = models.DateTimeField(null=True, blank=True)
    volatile = models.BooleanField(default=False, help_text="Its definitions change on every scan.")
    checked_at = models.DateTimeField(null=True, blank=True, help_text="When we last really reached for it.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.label

    def get_absolute_url(self) -> str:
        return f"{self.server.get_absolute_url()}?component={self.pk}"

    @property
    def is_endpoint(self) -> bool:
        return not self.ecosystem

    @property
    def is_attributed(self) -> bool:
        """Whether the server that lends it a name speaks for it. One query."""
        return self.links.filter(server_id=self.server_id, attributed=True).exists()

    @property
    def label(self) -> str:
        return label_of(self.identifier, self.ecosystem)

    @property
    def host(self) -> str:
        return (urlsplit(self.identifier).hostname or "") if self.is_endpoint else ""

    @property
    def launch_recipe(self) -> Recipe:
        return msgspec.convert(self.recipe, Recipe)


class Link(models.Model):
    """A server lists a component. Anyone can list anything, so only an attributed link speaks for it."""

    server = models.ForeignKey(Server, models.CASCADE, related_name="links", db_index=False)
    component = models.ForeignKey(Component, models.CASCADE, related_name="links")
    attributed = models.BooleanField(default=False)
    from_catalogue = models.BooleanField(default=False, help_text="Made by review, not by the Registry.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["server", "component"], name="one_link_a_pair")]

    def __str__(self) -> str:
        return f"{self.server} lists {self.component}"


class Release(models.Model):
    """A release that we have seen as a package's current one."""

    component = models.ForeignKey(Component, models.CASCADE, related_name="releases", db_index=False)
    version = models.CharField(max_length=255)
    digest = models.CharField(max_length=200, blank=True)
    published_at = models.DateTimeField(null=True, blank=True)
    first_seen_at = models.DateTimeField(default=timezone.now)
    publication_dates = models.JSONField(default=dict, help_text="Of all versions, for remediation times.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["component", "version"], name="one_release_a_version")]

    def __str__(self) -> str:
        return self.version
