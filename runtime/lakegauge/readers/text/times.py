"""Dates and timestamps as people write them. Each is respelled in ISO 8601, which Arrow checks strictly."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.readers.text.spellings import Spelling, all_match, each_distinct, join, may_match, try_cast

_ISO = r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,6})?)?(Z|[-+]\d\d:\d\d)?)?"
_ROUGHLY = r"\w{1,9}\.?[-/. ]\w{1,9}[.,]?[-/. ]\d.*"
_CLOCK = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,9}))?)?"
    r" ?(?P<half>[AP]M)? ?(?P<zone>Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
)
_DAY, _MONTH, _NAME = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<month>[A-Z]{3,9})\.?"
_YEAR, _ANY_YEAR = r"(?P<year>\d{4})", r"(?P<year>\d{4}|\d\d)"
_UNMISTAKABLE = (
    rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
    rf"{_DAY}(?:[- /.]|\. |ST |ND |RD |TH ){_NAME}[- /]{_ANY_YEAR}",
    rf"{_NAME}[- ]{_DAY}(?:ST|ND|RD|TH)?(?:,? |-){_YEAR}",
)
_WITH_DOTS = rf"{_DAY}\.{_MONTH}\.{_YEAR}"  # where dots are used, days come first
_NANOSECONDS = r"\.\d{6}0*[1-9]"
_NO_CENTURY = "its years of two digits could be 19xx or 20xx. Set years_from, such as to 1930."
_EITHER_CENTURY = pa.array(map(str, range(40, 69)))
"""As likely a birth in 1955 as a loan that ends in 2055."""
_MONTH_NAMES = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTHS = {
    spelled: f"{number:02}"
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for spelled in (name, name[:3], name[:4], f"{number}", f"{number:02}")
}


class Times(Spelling):
    ambiguity = "its dates could have the day or the month first. Set day_first to true or false."

    def __init__(self, day_first: bool, is_given: bool = False, years_from: int | None = None) -> None:
        """If the order `is_given`, any separator may precede a short year. Else `1.2.24` may be a version."""
        self.convention = "day first" if day_first else "month first"
        first, second = (_DAY, _MONTH) if day_first else (_MONTH, _DAY)
        self._by_order = [rf"{first}/{second}/{_ANY_YEAR}", rf"{first}-{second}-{_YEAR}"]
        self._by_order += [rf"{first}[-. ] ?{second}[-. ] ?{_ANY_YEAR}"] * is_given
        self._patterns = [*_UNMISTAKABLE, *[_WITH_DOTS] * (not is_given), *self._by_order]
        self._years_from, self._zones = years_from, set[str | None]()
        self._has_clock = self._has_nanoseconds = self._is_far = self._has_either_century = False

    def examine(self, cells: pa.Array) -> bool:
        if not may_match(cells, _ROUGHLY):
            return False
        if (iso := cells if all_match(cells, _ISO) else self._as_iso(cells)).null_count:
            return False
        # Arrow's cast refuses times with a zone beside times with none, so the first speaks for all.
        zone = "UTC" if re.search(r":\d\d(\.\d+)?(Z|[-+][\d:]+)$", iso[0].as_py()) else None
        is_far = try_cast(iso, pa.timestamp("ns", zone)) is None  # 64 bits of nanoseconds span 584 years
        if is_far and try_cast(_to_microseconds(iso), pa.timestamp("us", zone)) is None:
            return False
        self._zones.add(zone)
        self._is_far |= is_far
        self._has_clock |= pc.max(pc.binary_length(iso)).as_py() > 10
        self._has_nanoseconds |= (
            iso is not cells and pc.match_substring_regex(iso, _NANOSECONDS).true_count > 0
        )
        unit = "ns" if self._has_nanoseconds and not self._is_far else "us"
        self.type = pa.timestamp(unit, zone) if self._has_clock else pa.date32()
        if self._has_either_century and self._years_from is None:
            self.type, self.contradiction = None, _NO_CENTURY
        elif len(self._zones) > 1:
            self.type, self.contradiction = None, "some of its times have a zone and some have none."
        return True

    def parse(self, cells: pa.Array) -> pa.Array:
        if (values := try_cast(cells, self.type)) is not None:
            return values
        iso = each_distinct(self._as_iso, cells)
        return (iso if getattr(self.type, "unit", None) == "ns" else _to_microseconds(iso)).cast(self.type)

    def _as_iso(self, cells: pa.Array) -> pa.Array:
        """Null where a cell is no time."""
        upper, iso = pc.ascii_upper(cells), pa.nulls(len(cells), pa.string())
        for pattern in self._patterns:
            parts = pc.extract_regex(upper, f"^{pattern}{_CLOCK}$")
            if parts.null_count < len(parts):
                iso = pc.coalesce(iso, _assembled(parts, self._years_from or 1940))
                self._has_either_century |= (
                    pc.is_in(pc.struct_field(parts, "year"), _EITHER_CENTURY).true_count > 0
                )
                self.needs_convention |= pattern in self._by_order
            if iso.null_count == cells.null_count:
                break
        return iso


def _assembled(parts: pa.StructArray, years_from: int) -> pa.Array:
    part = dict(zip(parts.type.names, parts.flatten(), strict=True))

    def padded(name: str) -> pa.Array:
        return pc.ascii_lpad(part[name], 2, "0")

    def if_given(name: str, text: pa.Array) -> pa.Array:
        return pc.if_else(pc.equal(part[name], ""), "", text)

    first_century, first_year = divmod(years_from, 100)
    century = pc.if_else(
        pc.less(part["year"], f"{first_year:02}"), f"{first_century + 1}", f"{first_century}"
    )
    year = pc.if_else(pc.equal(pc.binary_length(part["year"]), 2), join(century, part["year"]), part["year"])
    month = pa.array(_MONTHS.values()).take(pc.index_in(part["month"], pa.array(_MONTHS)))
    hour = padded("hour").cast(pa.int32())
    past_noon = pc.and_(pc.equal(part["half"], "PM"), pc.less(hour, 12))
    past_midnight = pc.and_(pc.equal(part["half"], "AM"), pc.equal(hour, 12))
    hour = pc.if_else(past_noon, pc.add(hour, 12), pc.if_else(past_midnight, 0, hour))
    clock = join(
        *("T", pc.ascii_lpad(hour.cast(pa.string()), 2, "0"), ":", part["minute"], ":", padded("second")),
        if_given("fraction", join(".", part["fraction"])),
        pc.replace_substring_regex(part["zone"], "UTC|GMT", "Z"),
    )
    return join(year, "-", month, "-", padded("day"), if_given("hour", clock))


def _to_microseconds(iso: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(iso, r"(\.\d{6})\d+", r"\1")
