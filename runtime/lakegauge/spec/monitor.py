"""A monitor: what to read, and what must hold."""

from collections.abc import Container
from datetime import date, datetime
from functools import cache
from typing import Annotated, Literal, Self, get_args

from pydantic import BeforeValidator, Field, PlainSerializer, WithJsonSchema, model_validator

from lakegauge.spec.base import Many, Model, TimeZone
from lakegauge.spec.checks import CheckEntry, Columns, Other
from lakegauge.spec.sources import Source

Day = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_FULL_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def _short_name(given: object) -> str:
    """Any start of a day's name will do, from three letters on: `Tue`, `tues` or `Tuesday`."""
    name = str(given).strip().lower()
    if len(name) < 3 or not any(full.startswith(name) for full in _FULL_NAMES):
        raise ValueError(f"give a day of the week: {', '.join(get_args(Day))}.")
    return name[:3]


_AnySpelling = Annotated[Day, BeforeValidator(_short_name), WithJsonSchema({"type": "string"})]


class Window(Model):
    column: str
    """The column of dates or timestamps that decides a row's window."""
    grain: Literal["hour", "day", "week", "month"] = "day"
    """How long a window is."""
    timezone: TimeZone = "UTC"
    """The zone whose clock the windows follow."""
    lookback: int = Field(default=0, ge=0, le=366)
    """How many earlier windows a run reads again, for late rows."""
    days: Annotated[Many[_AnySpelling], Field(min_length=1)] | None = None
    """The days of the week on which rows are expected. Every day by default."""

    def expects(self, day: date) -> bool:
        """`day` is on the calendar of the window's zone."""
        return self.days is None or get_args(Day)[day.weekday()] in self.days

    @model_validator(mode="after")
    def _days_fit_the_grain(self) -> Self:
        if self.days and self.grain not in ("hour", "day"):
            raise ValueError("days goes with a grain of hour or day.")
        return self


@cache
def _holidays_of(place: str) -> Container[date]:
    from holidays import country_holidays  # It is slow to import, and few monitors need it.

    country, _, region = place.partition("-")
    return country_holidays(country, subdiv=region or None)


def _known_place(given: object) -> str:
    place = str(given).strip().upper() if given is not False else "NO"  # YAML reads Norway's code as false.
    try:
        _holidays_of(place)
    except NotImplementedError:
        raise ValueError(
            f"no holidays are known for {given!r}. Give an ISO code, such as US or DE-BY."
        ) from None
    return place


class Learn(Model):
    ignore: Columns = ()
    """Columns that are held to no learned limit."""
    severity: Literal["warning", "error"] = "warning"
    """With `error`, an unusual load fails."""
    holidays: Annotated[str, BeforeValidator(_known_place)] | None = None
    """A country or region, such as US or DE-BY. On its public holidays a load may be small or empty."""


def _switched(given: object) -> object:
    if isinstance(given, str | int | float | list) and not isinstance(given, bool):
        raise ValueError("give true, false, or a mapping with ignore, severity or holidays.")
    return {} if given is True or given is None else None if given is False else given


class Monitor(Model):
    source: Source | None = None
    """Where the rows are."""
    window: Window | None = None
    """Cuts the rows by time, so that each hour, day, week or month is judged alone."""
    sensitive: Columns = ()
    """Columns of which only counts are kept."""
    text_columns: Columns = ()
    """The source's option of this name, for a file that is given in its place."""
    checks: tuple[CheckEntry, ...] = ()
    """What must hold."""
    learn: Annotated[
        Learn | None,
        BeforeValidator(_switched, json_schema_input_type=Learn | bool),
        PlainSerializer(lambda it: it or False),
    ] = Learn()
    """The limits that are learned from history. `false` turns them off."""
    not_enforced: tuple[str, ...] = ()
    """The dbt tests and contract rules that did not become checks, each with the reason."""

    def is_holiday(self, at: datetime | None) -> bool:
        """`at` is a load's time, in the window's zone. A week or a month is never a holiday."""
        is_one_day = self.window is None or self.window.grain in ("hour", "day")
        place = self.learn and self.learn.holidays
        return bool(at and is_one_day and place and at.date() in _holidays_of(place))

    @property
    def others(self) -> list[Other]:
        """The datasets and sources that its checks compare with."""
        return [other for entry in self.checks for other in (entry.references, entry.reconcile) if other]

    @property
    def drift_by(self) -> str | None:
        """The column for each of whose values the profile is kept as well, as a baseline."""
        return next((entry.by for entry in self.checks if entry.drift and entry.by), None)

    @model_validator(mode="after")
    def _drift_by_one_column(self) -> Self:
        if len({entry.by.casefold() for entry in self.checks if entry.drift and entry.by}) > 1:
            raise ValueError("all drift checks with by must name the same column.")
        return self
