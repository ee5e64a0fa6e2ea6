"""Dates and times as text. The sort of zone is kept too, as frameworks show a model the `repr` of a result."""

from datetime import datetime, timezone
from importlib import import_module
from typing import Any
from zoneinfo import ZoneInfo

from .errors import Unrecordable
from .tool_classes import is_named, name_of

PYDANTIC_ZONE = "pydantic:TzInfo"
NAMED_OFFSET = "timezone:"
# boto3 and freezegun give these.
DATEUTIL_ZONES = ["dateutil.tz.tz:tzutc", "dateutil.tz.tz:tzlocal"]


def label_of(zone: Any) -> str:
    if isinstance(zone, ZoneInfo):
        return zone.key
    if isinstance(zone, timezone):
        has_name = repr(zone) != repr(timezone(zone.utcoffset(None)))
        return NAMED_OFFSET + zone.tzname(None) if has_name else ""
    return PYDANTIC_ZONE if is_named(type(zone), "pydantic_core", "TzInfo") else name_of(type(zone))


def write_time(value: Any) -> str:
    """As in `2027-01-05T09:30:00+01:00[Europe/Paris]`."""
    zone = getattr(value, "tzinfo", None)
    label = label_of(zone) if zone else ""
    return f"{value.isoformat()}[{label}]" if label else str(value.isoformat())


def read_time(kind: Any, stored: str) -> Any:
    text, _, label = stored.removesuffix("]").partition("[")
    value = kind.fromisoformat(text)
    if not label:
        return value
    if label == PYDANTIC_ZONE:
        return value.replace(tzinfo=import_module("pydantic_core").TzInfo(value.utcoffset().total_seconds()))
    if label.startswith(NAMED_OFFSET):
        return value.replace(tzinfo=timezone(value.utcoffset(), label.removeprefix(NAMED_OFFSET)))
    if label in DATEUTIL_ZONES and isinstance(value, datetime):
        return value.astimezone(getattr(import_module("dateutil.tz"), label.partition(":")[2])())
    if ":" in label:
        raise Unrecordable(f"it holds a time in a {label}", "Convert it, as with astimezone(timezone.utc)")
    return value.astimezone(ZoneInfo(label)) if isinstance(value, datetime) else value.replace(tzinfo=ZoneInfo(label))
