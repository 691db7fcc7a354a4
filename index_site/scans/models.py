from django.db import models

from index_site.catalogue.models import Component


class HeldRecords(models.Model):
    """What the sandbox worker saw of a component with a redaction, until an upkeep job stores it."""

    component = models.ForeignKey(Component, models.CASCADE, related_name="+")
    version = models.CharField(max_length=255)
    records = models.BinaryField()
    observed_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "held records"

    def __str__(self) -> str:
        return f"records about {self.version} of component {self.component_id}"
