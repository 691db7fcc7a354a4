"""Cursors that name a place in an order, so that rows added meanwhile neither repeat nor hide any."""

import base64
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from types import GenericAlias
from typing import Annotated, Any, TypeVar

import msgspec
from django.db.models import Q, QuerySet
from msgspec import Meta
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from index_site.api.shapes.common import Shape, absolute, told

LARGEST_ID = 2**53 - 1
# The types of an order's keys. Each admits only what both databases can compare.
Id = Annotated[int, Meta(ge=0, le=LARGEST_ID)]
Whole = Annotated[int, Meta(ge=-(2**31), lt=2**31)]
Moment = Annotated[datetime, Meta(tz=True)]
Word = Annotated[str, Meta(pattern=r"^[^\x00]*$")]
Order = dict[str, Any]  # field name, with a minus for descending, to type
OLDEST_FIRST: Order = {"pk": Id}
NEWEST_FIRST: Order = {"-pk": Id}

Row = TypeVar("Row")


class PageQuery(serializers.Serializer[Any]):
    limit = serializers.IntegerField(min_value=1, max_value=200, default=50, help_text="Results a page.")
    cursor = serializers.CharField(required=False, max_length=1000, help_text="As it stands in `next`.")


@cache
def page_shape(item: type[Shape]) -> type[Shape]:
    fields = [
        ("results", list[item]),  # type: ignore[valid-type]
        ("next", Annotated[str | None, told("The next page's address. Null on the last page.")]),
    ]
    return msgspec.defstruct(f"{item.__name__}Page", fields, bases=(Shape,))  # type: ignore[return-value]


def paged(
    request: Request,
    query: dict[str, Any],
    rows: QuerySet[Any, Row],
    order: Order,
    present: Callable[[list[Row]], Sequence[Shape]],
) -> Response:
    """The last of the order's keys must be unique."""
    if "cursor" in query:
        rows = rows.filter(_after(list(order), read_cursor(query["cursor"], *order.values())))
    found = list(rows.order_by(*order)[: query["limit"] + 1])
    shown = found[: query["limit"]]
    place = [getattr(shown[-1], name.lstrip("-")) for name in order] if len(found) > len(shown) else None
    return page_reply(request, present(shown), place)


def page_reply(request: Request, results: Sequence[Shape], place: Sequence[object] | None = None) -> Response:
    following = None
    if place:
        parameters = request.query_params.copy()
        parameters["cursor"] = base64.urlsafe_b64encode(msgspec.json.encode(place)).decode().rstrip("=")
        following = absolute(f"{request.path}?{parameters.urlencode()}")
    return Response({"results": msgspec.to_builtins(results), "next": following})


def read_cursor(cursor: str, *types: Any) -> list[Any]:
    expected: Any = GenericAlias(tuple, types)
    try:
        place = msgspec.json.decode(base64.urlsafe_b64decode(cursor + "=="), type=expected)
        return [value.astimezone(UTC) if isinstance(value, datetime) else value for value in place]
    except (ValueError, OverflowError, msgspec.MsgspecError):
        raise serializers.ValidationError({"cursor": "It is not one from this list's `next`."}) from None


def _after(names: list[str], place: list[Any]) -> Q:
    field, beyond = names[0].lstrip("-"), "lt" if names[0].startswith("-") else "gt"
    past = Q(**{f"{field}__{beyond}": place[0]})
    if len(names) == 1:
        return past
    # The plain bound in front is what lets an index start at the right place.
    return Q(**{f"{field}__{beyond}e": place[0]}) & (past | _after(names[1:], place[1:]))
