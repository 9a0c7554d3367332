"""The form in which rows travel.

Parquet writers and readers disagree about decimals and times, and some do so in silence. They all agree
about doubles and strings, so every other value travels as text:

    boolean     1 or 0                 date        2024-03-10
    number      -12.50                 time        01:30:00.123456789
    binary      hex                    timestamp   2024-03-10 01:30:00.123456789
    JSON        its text               zoned       2024-03-10 01:30:00.123456789-08:00

A first column holds one mark for each value of the row: 1 for a value, 0 for NULL, or the letter of a
loss that was not accepted. The source writes it in the same pass as the values, so the target can be held
to what the source really had, with no second query.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass

from lakegauge.spec.caches import Loss
from lakegauge.warehouses.bulk.columns import DATED, LONG, TIMED, Column, Kind
from lakegauge.warehouses.bulk.mover import Mover

MARKS = "C0"
LOSS_MARKS: Mapping[Loss, str] = {
    "empty": "E",
    "too_long": "L",
    "out_of_range": "R",
    "digits": "D",
    "offset": "O",
}

_BECOME_NULL = {"empty", "too_long", "out_of_range"}
_FRACTION_AT = {Kind.TIME: 10, Kind.TIMESTAMP: 21, Kind.ZONED: 21}
_OFFSET_AT = 30
# In CSV, text starts with a tilde, which keeps '' apart from NULL, and holds nothing that needs quotes.
_CSV_ESCAPES = {"~": "~t", ",": "~c", '"': "~q", "\\": "~b", "\n": "~n", "\r": "~r"}


@dataclass(frozen=True)
class Lane:
    """One column's way from the source to the cache."""

    sent: Column
    stored: Column
    accepted: Set[Loss] = frozenset()


@dataclass(frozen=True)
class Wire:
    source: Mover
    target: Mover
    lanes: Sequence[Lane]
    as_csv: bool = False

    def outbound(self, query: str) -> str:
        """What the source unloads."""
        marks = _concatenated([self._mark(lane) for lane in self.lanes])
        values = [marks, *map(self._sent, self.lanes)]
        selected = ",\n  ".join(f"{value} AS C{number}" for number, value in enumerate(values))
        return f"SELECT\n  {selected}\nFROM ({query}\n) q"

    def staging_columns(self) -> str:
        long_text = self.target.types[Kind.TEXT]
        types = [
            long_text,
            *(long_text if lane.sent.kind in LONG else self._short_type(lane) for lane in self.lanes),
        ]
        return ", ".join(f"C{number} {type_}" for number, type_ in enumerate(types))

    def inbound(self, staging: str) -> str:
        """The staged rows under their real names and types."""
        selected = ",\n  ".join(
            f"{self._received(lane, f's.C{number}')} AS {self.target.quote(lane.stored.name)}"
            for number, lane in enumerate(self.lanes, start=1)
        )
        return f"SELECT\n  {selected}\nFROM {staging} s"

    def _short_type(self, lane: Lane) -> str:
        return self.target.types[Kind.FLOAT] if self._is_double(lane) else self.target.short_text

    def _is_double(self, lane: Lane) -> bool:
        return lane.sent.kind is Kind.FLOAT and not self.as_csv

    def _mark(self, lane: Lane) -> str:
        losses = dict(self._losses(lane))
        refused = [
            f"WHEN {test} THEN '{LOSS_MARKS[loss]}'"
            for loss, test in losses.items()
            if loss not in lane.accepted
        ]
        nulled = [
            f"WHEN {test} THEN '0'" for loss, test in losses.items() if loss in lane.accepted & _BECOME_NULL
        ]
        return " ".join(
            [f"CASE WHEN {self._value(lane)} IS NULL THEN '0'", *nulled, *refused, "ELSE '1' END"]
        )

    def _sent(self, lane: Lane) -> str:
        """What the target cannot hold goes as NULL, so that its mark arrives to name the column."""
        if self._is_double(lane):
            return f"CAST({self._value(lane)} AS {self.source.types[Kind.FLOAT]})"
        unheld = [test for loss, test in self._losses(lane) if loss in _BECOME_NULL]
        absent = " OR ".join([f"{self._value(lane)} IS NULL", *unheld])
        return f"CASE WHEN {absent} THEN NULL ELSE {self._fitted(lane)} END"

    def _losses(self, lane: Lane) -> Iterator[tuple[Loss, str]]:
        """Each thing that the target may fail to keep, with the test that finds it in a value."""
        if lane.sent.kind in LONG:
            return self._text_losses(lane)
        return self._number_losses(lane) if lane.sent.unbounded else self._time_losses(lane)

    def _text_losses(self, lane: Lane) -> Iterator[tuple[Loss, str]]:
        text = self._text(lane)
        if self.source.holds_empty_text and not self.target.holds_empty_text:
            yield "empty", f"{self.source.byte_length.format(text=text)} = 0"
        if limits := [mover.longest_text for mover in (self.source, self.target) if mover.longest_text]:
            yield "too_long", self._is_longer(lane, min(limits))
        if lane.sent.kind is Kind.TEXT and self.source.holds_nul and not self.target.holds_nul:
            yield "out_of_range", f"{text} LIKE '%' || CHR(0) || '%'"

    def _number_losses(self, lane: Lane) -> Iterator[tuple[Loss, str]]:
        sent, value = lane.sent, self._value(lane)
        digits = sent.precision - sent.scale
        bound = f"1E{digits}" if sent.scale else 10**digits  # DuckDB would compare 1E38 as a double
        yield "out_of_range", f"({value} >= {bound} OR {value} <= -{bound})"
        if sent.scale:
            yield "digits", f"{value} <> ROUND({value}, {sent.scale})"

    def _time_losses(self, lane: Lane) -> Iterator[tuple[Loss, str]]:
        sent, stored, value, text = lane.sent, lane.stored, self._value(lane), self._text(lane)
        if sent.kind is Kind.TIME:
            yield "out_of_range", f"EXTRACT(HOUR FROM {value}) = 24"  # it would be printed as 00
        if sent.kind in DATED:
            first, last = stored.years
            year = self.source.year.format(value=value)
            yield "out_of_range", f"{year} NOT BETWEEN {first} AND {last}"
        if zeros := _surplus_zeros(lane):
            start = _FRACTION_AT[sent.kind] + stored.scale
            yield "digits", f"{self.source.substring}({text}, {start}, {len(zeros)}) <> '{zeros}'"
        if sent.offsets and not stored.offsets:
            yield "offset", f"{self.source.substring}({text}, {_OFFSET_AT}, 6) <> '+00:00'"

    def _is_longer(self, lane: Lane, limit: int) -> str:
        size = self.source.byte_length.format(text=self._fitted(lane))
        if unencoded := self.source.size_unencoded(lane.sent, self._value(lane)):
            size = f"CASE WHEN {unencoded} > {limit} THEN {limit + 1} ELSE {size} END"
        if lane.stored.width and lane.stored.width < limit:
            unescaped = self.source.byte_length.format(text=self._text(lane))
            return f"CASE WHEN {size} > {limit} THEN {limit} ELSE {unescaped} END > {lane.stored.width}"
        return f"{size} > {limit}"

    def _value(self, lane: Lane) -> str:
        return f"q.{self.source.quote(lane.sent.name)}"

    def _text(self, lane: Lane) -> str:
        sent, value = lane.sent, self._value(lane)
        rounded = f"ROUND({value}, {sent.scale})" if sent.unbounded and sent.scale else value
        return self.source.encoded(sent, rounded)

    def _fitted(self, lane: Lane) -> str:
        text, cut = self._text(lane), self.source.substring
        if zeros := _surplus_zeros(lane):
            # Cut here, since some targets would round, and carry the year 9999 over its end.
            kept = _FRACTION_AT[lane.sent.kind] + lane.stored.scale - 1
            offset = f" || {cut}({text}, {_OFFSET_AT}, 6)" if lane.sent.kind is Kind.ZONED else ""
            return f"{cut}({text}, 1, {kept}) || '{zeros}'{offset}"
        if self.as_csv and lane.sent.kind in LONG:
            for character, escape in _CSV_ESCAPES.items():
                text = f"REPLACE({text}, CHR({ord(character)}), '{escape}')"
            return f"'~' || {text}"
        return text

    def _received(self, lane: Lane, text: str) -> str:
        if self._is_double(lane):
            return text
        if self.as_csv and lane.sent.kind in LONG:
            text = f"{self.target.substring}({text}, 2)"
            for character, escape in reversed(_CSV_ESCAPES.items()):
                text = f"REPLACE({text}, '{escape}', CHR({ord(character)}))"
        return self.target.decoded(lane.sent.kind, lane.stored, text)


def _surplus_zeros(lane: Lane) -> str:
    """A zero for each digit of a second that the target drops."""
    drops_digits = lane.stored.kind in TIMED and lane.sent.scale > lane.stored.scale
    return "0" * (9 - lane.stored.scale) if drops_digits else ""


def _concatenated(texts: Sequence[str]) -> str:
    """As a balanced tree, so that a thousand columns stay within a parser's limit of nesting."""
    if len(texts) <= 16:
        return "\n  || ".join(texts)
    half = len(texts) // 2
    return f"({_concatenated(texts[:half])})\n  || ({_concatenated(texts[half:])})"
