"""Finding the type of columns of text from all of their cells, so that no late value is lost."""

import logging
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.readers.text.codes import Codes
from lakegauge.readers.text.numbers import Numbers
from lakegauge.readers.text.spellings import Booleans, ClockTimes, Evidence, Spelling, all_match, merged
from lakegauge.readers.text.times import Times
from lakegauge.spec.sources import FileOptions

log = logging.getLogger(__name__)

NULL_WORDS = ("", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "\\N")
# Among numbers or dates these stand for a missing value. Among words they may be words.
PLACEHOLDERS = (
    *("-", "--", "–", "—", "?", ".", "na", "Na", "N/a", "n.a.", "N.A.", "None", "none", "Null", "nil", "NaT"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)

_PROBE_CELLS = 4_096
_LOOKS_TYPED = r"^([-+]?[\d,]*\.?\d+|\d{4}-\d\d-\d\d.*|\d\d?/\d\d?/\d{4}.*)$"
_SERIAL_DATE = r"[2-5]\d{4}([.,]\d+)?"  # the days from 1900 to a date between 1954 and 2064
_DATE_NAME = re.compile(
    r"(?i)(^|[^a-z])(date|day|time|timestamp|at|on|due|dob|born|start|end)$|^date|[a-z]{3}ed$"
)
_WITH_UNIT = r"[-+]?\d[\d.,]*(%| [A-Za-z°µ/%]{1,5})"


@dataclass(frozen=True)
class Conversion:
    """How one column's cells become its values."""

    type: pa.DataType
    null_words: tuple[str, ...]
    spelling: Spelling | None = None
    verbatim: bool = False

    def __call__(self, cells: pa.Array) -> pa.Array:
        if pa.types.is_null(self.type):
            return pa.nulls(len(cells))
        if self.spelling is not None and _repeat(cells):
            encoded = cells.dictionary_encode()
            return self._convert(encoded.dictionary).take(encoded.indices)
        return self._convert(cells)

    def sparing(self, word: str) -> "Conversion":
        return replace(self, null_words=tuple(other for other in self.null_words if other != word))

    def _convert(self, cells: pa.Array) -> pa.Array:
        cells = nulled(cells if self.verbatim else trimmed(cells), self.null_words)
        if self.spelling is not None:
            return self.spelling.parse(cells, self.type)
        return cells if self.verbatim else normalized(cells)


class ColumnSurvey:
    """The spellings that have been able to read every cell so far."""

    def __init__(self, spellings: Iterable[Spelling], null_words: Sequence[str] | None = None) -> None:
        self._null_words = NULL_WORDS if null_words is None else ("", *null_words)
        self._placeholders = PLACEHOLDERS if null_words is None else ()
        self._evidence: dict[Spelling, Evidence] = dict.fromkeys(spellings, ())
        self._codes = Codes()
        self._has_words = self._has_values = False
        self.doubt: str | None = None
        """Why a column that looks typed is text."""
        self.in_serial_range = True

    def add(self, cells: pa.Array) -> None:
        if not (self._evidence or self._codes.are_possible):
            return
        cells = trimmed(cells.unique() if _repeat(cells) else cells)
        values = nulled(cells, (*self._null_words, *self._placeholders)).drop_null()
        self._has_words = self._has_words or nulled(cells, self._null_words).null_count < len(cells)
        if len(values):
            self._codes.add(values)
        if len(values) and self._evidence:
            found = {spelling: spelling.examine(values) for spelling in self._evidence}
            self._evidence = {
                spelling: merged(self._evidence[spelling], new)
                for spelling, new in found.items()
                if new is not None
            }
            if not self._evidence:
                self.doubt = _doubt_about(values, self._has_values)
            self._has_values = True
            self.in_serial_range = self.in_serial_range and all_match(values, _SERIAL_DATE)

    def readings(self) -> dict[Spelling, pa.DataType]:
        types = {s: s.type_for(evidence) for s, evidence in self._evidence.items() if self._has_values}
        return {spelling: kind for spelling, kind in types.items() if kind is not None}

    def rests_on_convention(self) -> bool:
        return any(spelling.rests_on_convention(self._evidence[spelling]) for spelling in self.readings())

    def names_places(self) -> bool:
        return self._codes.are_places()

    def conversion(self, spelling: Spelling | None) -> Conversion:
        if spelling is not None:
            return Conversion(self.readings()[spelling], (*self._null_words, *self._placeholders), spelling)
        return Conversion(pa.string() if self._has_words else pa.null(), self._null_words)


def spellings_for(options: FileOptions) -> list[Spelling]:
    points = [options.decimal] if options.decimal else [".", ","]
    orders = [False, True] if options.day_first is None else [options.day_first]
    return [*map(Numbers, points), *map(Times, orders), Booleans(), ClockTimes()]


def conclude(surveys: Mapping[str, ColumnSurvey], usual: Iterable[Spelling] = ()) -> dict[str, Conversion]:
    """If a column reads in two ways, its neighbours decide, then what is `usual`. Else it is text."""
    proven = {
        spelling
        for survey in surveys.values()
        if len(survey.readings()) == 1 and survey.rests_on_convention()
        for spelling in survey.readings()
    }
    conversions = {}
    for name, survey in surveys.items():
        possible, doubt = list(survey.readings()), survey.doubt
        if len(possible) > 1 and survey.rests_on_convention():
            favoured = [s for s in possible if s in proven] or [s for s in possible if s in usual]
            doubt = None if len(favoured) == 1 else _ambiguity(possible[0])
            possible = [] if doubt else favoured
        if doubt:
            log.warning("The column %r is read as text: %s", name, doubt)
        elif survey.in_serial_range and possible and _DATE_NAME.search(name):
            log.warning(
                "The column %r is read as numbers. If they are a spreadsheet's dates, save them so.", name
            )
        conversions[name] = survey.conversion(possible[0] if possible else None)
    return conversions


def typed(cells: pa.Array) -> pa.Array:
    """A few cells that a program wrote, in the type that holds them all."""
    survey = ColumnSurvey([Numbers("."), Times(day_first=False), Booleans()], null_words=())
    survey.add(cells)
    readings = [s for s in survey.readings() if isinstance(s, Numbers) or not survey.rests_on_convention()]
    return survey.conversion(readings[0] if readings else None)(cells)


def trimmed(cells: pa.Array) -> pa.Array:
    return (
        pc.ascii_trim_whitespace(cells) if stored_bytes(cells).isascii() else pc.utf8_trim_whitespace(cells)
    )


def nulled(cells: pa.Array, words: Sequence[str]) -> pa.Array:
    is_null = pc.is_in(cells, pa.array(words, pa.string()))
    return pc.if_else(is_null, None, cells) if is_null.true_count else cells


def stored_bytes(cells: pa.Array) -> bytes:
    """All the cells' text at once, for a quick look. That of a slice includes its neighbours'."""
    return bytes(cells.buffers()[2] or b"")


def normalized(cells: pa.Array) -> pa.Array:
    """Text that looks the same is the same: macOS stores accents apart, and web pages use no-break spaces."""
    if (
        stored_bytes(cells).isascii()
        or not pc.match_substring_regex(cells, r"[\pM\x{a0}\x{1160}-\x{11ff}]").true_count
    ):
        return cells
    texts = pc.replace_substring(cells, "\xa0", " ").to_pylist()
    return pa.array([text and unicodedata.normalize("NFC", text) for text in texts], pa.string())


def _repeat(cells: pa.Array) -> bool:
    """Whether it pays to work on the distinct cells alone."""
    return len(cells) > _PROBE_CELLS and len(cells[:_PROBE_CELLS].unique()) < _PROBE_CELLS / 2


def _doubt_about(values: pa.Array, typed_so_far: bool) -> str | None:
    looks_typed = pc.match_substring_regex(values, _LOOKS_TYPED)
    if looks_typed.false_count and (typed_so_far or looks_typed.true_count > 0.6 * len(values)):
        return "some of its cells are not numbers or dates. If they mean null, list them in null_values."
    if all_match(values, _WITH_UNIT):
        return "its numbers have a unit beside them. Move the unit to the column's name."
    return None


def _ambiguity(spelling: Spelling) -> str:
    if isinstance(spelling, Times):
        return "its dates could have the day or the month first. Set day_first to true or false."
    return "the mark in its numbers could set off decimals or thousands. Set decimal to '.' or ','."
