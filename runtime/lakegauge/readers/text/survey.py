"""Find the type of a column of text from all of its cells, so that no late value is lost."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.readers.text.conversions import Conversion, nulled, trimmed
from lakegauge.readers.text.numbers import Numbers
from lakegauge.readers.text.spellings import Booleans, ClockTimes, Spelling, all_match
from lakegauge.readers.text.times import Times
from lakegauge.spec.sources import FileOptions

NULL_WORDS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "\\N")
# Among numbers or dates these stand for a missing value. Among words they may be words.
PLACEHOLDERS = (
    *("-", "--", "–", "—", "?", ".", "na", "Na", "N/a", "n.a.", "N.A.", "None", "none", "Null", "nil", "NaT"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)

_SAMPLE_CELLS, _PROBE_CELLS, _MOST_CODES = 100, 2_048, 1_000
_CODE = r"[A-Z][A-Za-z\d]{1,7}"
_REGIONS = "AN AP EU OC UK XK AMER ANZ APAC APJ ASIA DACH EMEA LATAM MEA MENA ROW"
_SERIAL_DATE = r"[2-5]\d{4}([.,]\d+)?"  # the days from 1900 to a date between 1954 and 2064
_DATE_NAME = re.compile(r"(?i)(^|[^a-z])(date|day|time|at|on|due|dob)$|^date|[a-z]{3}ed$")
_LOOKS_TYPED = re.compile(
    r"[-+−(]?([^\w\s]|[A-Z]{3} )? ?-?\d[\d.,'’\s]*([eE][-+]?\d+)?([-)]|\s?[^\w\s]| [A-Za-z°µ/]{1,5})?"
    r"|\d{1,4}[-/. ]+(\d\d?|[^\W\d]{3,9})[-/., ]+\d{1,4}\b.*|[^\W\d]{3,9}\.? \d\d?\w*,? \d{2,4}\b.*"
    r"|\d\d?:\d\d.*"
)


class ColumnSurvey:
    """Keeps the spellings that have been able to read every cell so far."""

    def __init__(
        self,
        spellings: Sequence[Spelling],
        null_words: Sequence[str] | None = None,
        na_may_be_a_place: bool = False,
        verbatim: bool = False,
    ) -> None:
        self._spellings, self._verbatim = spellings, verbatim
        self._null_words = (() if verbatim else NULL_WORDS) if null_words is None else ("", *null_words)
        self._placeholders = PLACEHOLDERS if null_words is None else ()
        self._codes = set[str]() if na_may_be_a_place else None
        """The distinct values, for as long as they are few and short."""
        self.values = self.placeholders = self.padded = 0
        self._typed_looking = 0.0
        self.may_be_serial_dates = True

    def add(self, written: pa.Array) -> None:
        cells = written if self._verbatim else trimmed(written)
        if cells is not written:
            self.padded += pc.not_equal(pc.binary_length(cells), pc.binary_length(written)).true_count
        repeats = len(cells) > _PROBE_CELLS and len(cells[:_PROBE_CELLS].unique()) < _PROBE_CELLS / 2
        distinct = cells.unique() if repeats else cells
        values = nulled(distinct, (*self._null_words, *self._placeholders))
        if values.null_count and nulled(distinct, self._placeholders).null_count > distinct.null_count:
            self.placeholders += nulled(cells, self._placeholders).null_count - cells.null_count
        if not len(values := values.drop_null()):
            return
        if self._codes is not None and len(self._codes) <= _MOST_CODES and all_match(values, _CODE):
            self._codes.update(values.unique()[: _MOST_CODES + 1].to_pylist())
        else:
            self._codes = None
        self._spellings = [spelling for spelling in self._spellings if spelling.examine(values)]
        self.may_be_serial_dates = self.may_be_serial_dates and all_match(values, _SERIAL_DATE)
        self.values += len(cells)
        self._typed_looking += len(cells) * (1 if self._spellings else self._share_that_looks_typed(cells))

    def _share_that_looks_typed(self, cells: pa.Array) -> float:
        sample = cells.take(list(range(0, len(cells), len(cells) // _SAMPLE_CELLS + 1))).to_pylist()
        texts = [text for text in sample if text and text not in self._null_words]
        return sum(_LOOKS_TYPED.fullmatch(text) is not None for text in texts) / max(len(texts), 1)

    def readings(self) -> list[Spelling]:
        return [spelling for spelling in self._spellings if self.values and spelling.type is not None]

    def why_text(self) -> str | None:
        """None unless most of the cells look like numbers or times."""
        if self._verbatim or self._typed_looking <= 0.6 * self.values:
            return None
        if readings := self.readings():
            return readings[0].ambiguity
        return next((spelling.contradiction for spelling in self._spellings), None) or (
            "some cells are words, codes with a leading zero, or numbers or times in another spelling or "
            "with a unit. Set null_values, decimal or day_first to read them, or as_text if they are text."
        )

    def conversion(self, spelling: Spelling | None) -> Conversion:
        if spelling is not None:
            return Conversion(spelling.type, self._null_words, spelling, self._placeholders)
        # Nearly all must be places, since half of the codes of US states are also those of countries.
        are_places = self._codes and len(self._codes & _places()) >= 0.8 * len(self._codes)
        null_words = tuple(word for word in self._null_words if not (are_places and word == "NA"))
        has_text = self.values or self.placeholders or self._verbatim
        return Conversion(pa.string() if has_text else pa.null(), null_words, verbatim=self._verbatim)


@cache
def _places() -> set[str]:
    """The codes among which `NA` is Namibia or North America."""
    countries = files("tzdata").joinpath("zoneinfo/iso3166.tab").read_text("utf-8")
    return {*re.findall(r"(?m)^([A-Z]{2})\t", countries), *_REGIONS.split()}


def spellings_for(options: FileOptions) -> list[Spelling]:
    """A convention that is given also unlocks the spellings that would be too risky to guess."""
    numbers = [Numbers(options.decimal, is_given=True)] if options.decimal else [Numbers("."), Numbers(",")]
    orders = [False, True] if options.day_first is None else [options.day_first]
    times = [Times(day_first, len(orders) == 1, options.years_from) for day_first in orders]
    return [*numbers, *times, Booleans(), ClockTimes()]


def conclude(
    surveys: Mapping[str, ColumnSurvey], usual_point: str | None = None
) -> tuple[dict[str, Conversion], list[str]]:
    """Each column's conversion, and notes on them.

    If a column reads in two ways, its neighbours decide, and then the usual decimal mark. Else it stays text.
    """
    readings = {name: survey.readings() for name, survey in surveys.items()}
    proven = {each[0].convention for each in readings.values() if len(each) == 1 and each[0].needs_convention}
    conversions, notes = {}, []
    for name, survey in surveys.items():
        possible = readings[name]
        if len(possible) > 1 and any(spelling.needs_convention for spelling in possible):
            favoured = [it for it in possible if it.convention in proven]
            favoured = favoured or [it for it in possible if it.convention == usual_point]
            possible = favoured if len(favoured) == 1 else []
        conversions[name] = survey.conversion(possible[0] if possible else None)
        if not possible and (reason := survey.why_text()):
            notes.append(f"The column {name!r} is read as text: {reason}")
        if possible and survey.may_be_serial_dates and _DATE_NAME.search(name):
            notes.append(f"The column {name!r} is read as numbers. If they are dates, save them as such.")
        if possible and (count := survey.placeholders):
            notes.append(f"Placeholders or spreadsheet errors read as null in {name!r}: {count:,}.")
    if padded := sum(survey.padded for survey in surveys.values()):
        notes.append(f"Cells trimmed of spaces: {padded:,}. To keep them, set as_text.")
    return conversions, notes


def typed(cells: pa.Array) -> pa.Array:
    """A few cells that a program wrote, in the type that holds them all."""
    survey = ColumnSurvey([Numbers("."), Times(day_first=False), Booleans()], null_words=())
    survey.add(cells)
    readings = [it for it in survey.readings() if isinstance(it, Numbers) or not it.needs_convention]
    return survey.conversion(readings[0] if readings else None)(cells)
