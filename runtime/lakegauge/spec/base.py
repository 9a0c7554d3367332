"""What every part of the declaration is made of."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Annotated, Any, ClassVar, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import CoreSchema

from lakegauge.errors import did_you_mean
from lakegauge.spec.places import InnerError, place_of

_SECRET_KEYS = {"password", "wallet_password", "private_key", "access_key_id", "secret_access_key"}
_NO_SECRETS = "secrets go under lakegauge:secrets or in environment variables, never in the spec."
_NEGATION = re.compile(r"(?i)not|non|never|exclu|forbid|disallow|mismatch|(^|_)(no|nt|nin|out)(_|$)")
_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_DURATION = r"^(\d{1,6} ?[wdhms] ?)+$"


class Model(BaseModel):
    """A frozen mapping that refuses keys it does not know."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        serialize_by_alias=True,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        defer_build=True,
    )

    path_keys: ClassVar[tuple[str, ...]] = ()
    """The keys that hold a URL, or a path that starts from the file in which it is written."""

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = [field.alias or name for name, field in cls.model_fields.items()]
        for key, value in given.items():
            if key not in known:
                raise InnerError(
                    _NO_SECRETS if key in _SECRET_KEYS else unknown_key(str(key), known), str(key)
                )
            if key in cls.path_keys and isinstance(value, str):
                given = given | {key: place_of(key).resolve(value)}
        return given


def unknown_key(key: str, known: Sequence[str]) -> str:
    """What to say of it."""
    # A key that is spelled much like its opposite, as not_between is, must not be taken for it.
    is_negated = bool(_NEGATION.search(key))
    advice = did_you_mean(key, [name for name in known if bool(_NEGATION.search(name)) == is_negated])
    return "unknown key." + (advice or f" The keys here are: {', '.join(known)}.")


def listed(given: object) -> object:
    return [given] if isinstance(given, str) else given


class _OrJustOne:
    """Tells editors that a text may stand for a list of one."""

    def __get_pydantic_json_schema__(
        self, core: CoreSchema, schema_of: GetJsonSchemaHandler
    ) -> dict[str, Any]:
        return {"anyOf": [{"type": "string"}, schema_of(core)]}


def matching(pattern: str, rule: str) -> AfterValidator:
    """Demand a pattern, and explain it in words."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(rule)
        return text

    return AfterValidator(check)


def folded(name: str) -> str:
    """Two names that fold alike are too alike for one spec."""
    return name.upper().replace("-", "_")


def exactly_one(model: BaseModel, *keys: str) -> None:
    if sum(getattr(model, key) is not None for key in keys) != 1:
        raise ValueError(f"give exactly one of {', '.join(keys)}.")


def at_most_one(model: BaseModel, *keys: str) -> None:
    if sum(getattr(model, key) is not None for key in keys) > 1:
        raise ValueError(f"give at most one of {', '.join(keys)}.")


def parse_duration(given: object) -> timedelta:
    if isinstance(given, timedelta):
        return given
    if not isinstance(given, str) or not re.match(_DURATION, given.lower()):
        raise ValueError("give a duration with its unit, such as 90m, 26h, 2d or 1d12h.")
    parts = re.findall(r"(\d+) ?(\w)", given.lower())
    if not (seconds := sum(int(number) * _UNITS[unit] for number, unit in parts)):
        raise ValueError("give a duration that is longer than zero.")
    return timedelta(seconds=seconds)


def format_duration(duration: timedelta) -> str:
    """In the largest unit that keeps it whole: 26 hours is `26h`."""
    seconds = int(duration.total_seconds())
    return next(f"{seconds // size}{unit}" for unit, size in _UNITS.items() if seconds % size == 0)


def _known_zone(name: str) -> str:
    from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

    try:
        ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"unknown time zone {name!r}.{did_you_mean(name, available_timezones())}") from None
    return name


Name = Annotated[
    str,
    matching(
        r"[A-Za-z][A-Za-z0-9_-]{0,62}",
        "a name starts with a letter, and has at most 63 letters, digits, '_' and '-'.",
    ),
]
"""What a user calls a part of the spec. It ends up in object names, secret names and statements."""

Ocid = Annotated[
    str, matching(r"ocid1\.[a-z0-9]+\.[a-z0-9._-]+", "give an OCID, which starts with 'ocid1.'.")
]
Region = Annotated[str, matching(r"[a-z]{2,}(-[a-z]+)+-\d+", "give a region's id, such as eu-south-1.")]
TimeZone = Annotated[str, AfterValidator(_known_zone)]

BucketName = Annotated[
    str,
    matching(r"[A-Za-z0-9._-]{1,256}", "give the bucket's name alone: letters, digits, '.', '_' and '-'."),
]

T = TypeVar("T")
Many = Annotated[tuple[T, ...], BeforeValidator(listed), _OrJustOne()]
"""A list, for which a single text will do."""

Duration = Annotated[
    timedelta,
    PlainValidator(parse_duration),
    PlainSerializer(format_duration),
    WithJsonSchema({"type": "string", "pattern": _DURATION}),
]


def is_deployed(info: ValidationInfo) -> bool:
    """Whether the spec is read from a manifest, which was checked when it was deployed."""
    return bool((info.context or {}).get("deployed"))
