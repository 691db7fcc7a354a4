"""Staff open an incident with one entry, and end it with another. Neither can be edited."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest
from django.utils import timezone
from django.utils.html import format_html

from index_site.advisories.incidents import publish
from index_site.advisories.models import Incident, IncidentReview
from index_site.catalogue.models import Component
from index_site.evidence.store import lock


def _not_in_future(moment: datetime | None) -> datetime | None:
    if moment and moment > timezone.now():
        raise forms.ValidationError("That is in the future.")
    return moment


class IncidentForm(forms.ModelForm):  # type: ignore[type-arg]
    component = forms.ModelChoiceField(
        Component.objects.filter(ecosystem=""),
        to_field_name="identifier",
        widget=forms.TextInput({"size": 80}),
        label="Endpoint",
        help_text="Its whole URL, as the index lists it.",
        error_messages={"invalid_choice": "The index lists no hosted endpoint with that URL."},
    )
    source_url = forms.URLField(max_length=1000, assume_scheme="https", help_text="The public disclosure.")

    def clean_disclosed_at(self) -> datetime | None:
        return _not_in_future(self.cleaned_data["disclosed_at"])

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        # Held until the admin's transaction ends, so that two submits take turns.
        lock([self.cleaned_data["component"].pk])
        if same := Incident.objects.filter(**self.cleaned_data).first():
            raise forms.ValidationError(f"This is already recorded, as {same.reference}.")


class ReviewForm(forms.ModelForm):  # type: ignore[type-arg]
    def clean_ended_at(self) -> datetime | None:
        ended_at = self.cleaned_data["ended_at"]
        if (self.cleaned_data.get("outcome") == IncidentReview.Outcome.ENDED) != bool(ended_at):
            raise forms.ValidationError("Give a time if the incident has ended, and otherwise none.")
        return _not_in_future(ended_at)

    def clean(self) -> None:
        super().clean()
        if self.errors:
            return
        incident = self.cleaned_data["incident"]
        lock([incident.component_id])
        latest = incident.reviews.order_by("pk").last()
        if latest and all(getattr(latest, name) == value for name, value in self.cleaned_data.items()):
            raise forms.ValidationError("This is already its latest review.")


class _EntryAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    ordering = ("-pk",)

    def has_change_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: object = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: object, change: bool) -> None:
        obj.recorded_by = request.user
        obj.save()
        publish(obj if isinstance(obj, Incident) else obj.incident)


@admin.register(Incident)
class IncidentAdmin(_EntryAdmin):
    form = IncidentForm
    list_display = ("reference", "component", "summary", "disclosed_at", "status")
    search_fields = ("component__identifier", "summary")

    def status(self, incident: Incident) -> str:
        latest = incident.reviews.order_by("pk").last()
        return format_html(
            '{} (<a href="../incidentreview/add/?incident={}">review</a>)',
            latest.get_outcome_display() if latest else "Open",
            incident.pk,
        )


@admin.register(IncidentReview)
class ReviewAdmin(_EntryAdmin):
    form = ReviewForm
    list_display = ("incident", "outcome", "ended_at", "recorded_by", "recorded_at")
