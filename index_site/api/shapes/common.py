from typing import Annotated, Literal

import msgspec
from django.conf import settings

from scoring.methods import METHODS


def told(description: str) -> msgspec.Meta:
    return msgspec.Meta(description=description)


def one_of(*values: str, then: str = "") -> msgspec.Meta:
    """Values are described, not enumerated, so that a new one breaks no generated client."""
    return told(f"One of {', '.join(f'`{value}`' for value in values)}. {then}".strip())


def absolute(path: str) -> str:
    return f"{settings.SITE_URL}{path}"


def api_url(*segments: object) -> str:
    return absolute("/api/v1/" + "".join(f"{segment}/" for segment in segments))


ApiUrl = Annotated[str, told("Its address in this API.")]
PageUrl = Annotated[str, told("Its page on the site.")]
Method = Annotated[str, one_of(*METHODS)]
Score = Annotated[
    int | None, told("Out of 100. Null when there is none. For Exposure, higher is more reach.")
]
Band = Annotated[str | None, told("The method's word for the score, or Grade's letter. Null without one.")]
Coverage = Annotated[float, told("The share of the method that could be checked, from 0 to 1.")]
Note = Annotated[str | None, told("Why there is no score, or the caveat that must stand beside it.")]
Source = Annotated[str, one_of("public", "sandbox", "static", "owner_token", "submitted", "reviewed")]
Severity = Literal["critical", "high", "medium", "low", "info"]


class Shape(msgspec.Struct, frozen=True, kw_only=True):
    pass


class Problem(Shape, frozen=True, kw_only=True):
    code: Annotated[str, told("Such as `invalid`, `not_found` or `throttled`.")]
    message: str
    fields: Annotated[dict[str, list[str]], told("What is wrong with each parameter.")]


class ErrorReply(Shape, frozen=True, kw_only=True):
    error: Problem
