from functools import cached_property
from typing import TYPE_CHECKING

import msgspec
from django.db import models

from index_site.catalogue.models import Component

if TYPE_CHECKING:
    from scanner.registry.entries import Entry

SOURCE = "registry"


class Version(models.Model):
    """One row of the MCP Registry, as last read."""

    name = models.CharField(max_length=200)
    version = models.CharField(max_length=255)
    entry = models.TextField(help_text="A `scanner.registry.entries.Entry`, as JSON.")
    updated_at = models.DateTimeField()
    receipt = models.JSONField(null=True, help_text="Of the page that held it; none from a snapshot.")
    seen_at = models.DateTimeField(null=True, help_text="When the last pass that met it began.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "version"], name="one_row_a_name_and_version")]

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    @cached_property
    def parsed(self) -> "Entry":
        from scanner.registry.entries import Entry  # it brings the HTTP client, which start-up does without

        return msgspec.json.decode(self.entry, type=Entry)


class Name(models.Model):
    """A Registry name. Its `Server` has the same `registry_name`."""

    name = models.CharField(max_length=200, primary_key=True)
    pending = models.BooleanField(default=True, help_text="The catalogue has yet to catch up with its rows.")
    not_scanned = models.JSONField(default=list, help_text="What it lists that is no component, and why.")
    redactions = models.ManyToManyField(
        "replies.Redaction", related_name="+", help_text="Kept out of its rows."
    )

    class Meta:
        indexes = [models.Index(fields=["name"], condition=models.Q(pending=True), name="name_pending")]

    def __str__(self) -> str:
        return self.name


class Mention(models.Model):
    """A name's current version lists a component."""

    name = models.ForeignKey(Name, models.CASCADE, related_name="mentions", db_index=False)
    component = models.ForeignKey(Component, models.CASCADE, related_name="mentions")
    version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    offer = models.JSONField(help_text="A `scanner.registry.offers.Offer`.")
    since = models.DateTimeField(help_text="When the name first listed it.")
    refuted_tag = models.CharField(max_length=255, blank=True, help_text="That image did not state the name.")
    proven_tag = models.CharField(max_length=255, blank=True, help_text="That image is this name's own.")
    built_at = models.DateTimeField(null=True, help_text="Of the proven image, if it says.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "component"], name="one_mention_a_pair")]

    def __str__(self) -> str:
        return f"{self.name_id} lists {self.component}"


class Applied(models.Model):
    """The fields of a component that a listing set. One that differs now was set by a person, and stays."""

    component = models.OneToOneField(Component, models.CASCADE, primary_key=True, related_name="+")
    fields = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "applied"

    def __str__(self) -> str:
        return f"settings of {self.component}"
