"""How a delimited file sets its cells apart, and how it quotes them."""

import csv
import io
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from lakegauge.spec.sources import Quoting

LONGEST_ROW = 4 * 2**20
NO_DELIMITER = "\x1f"  # the parsers need one, so a file of one column gets a character that text never has

_SAMPLE_ROWS = 500


class Row(NamedTuple):
    cells: list[str]
    lines_before: int
    last_line: int


@dataclass(frozen=True)
class Syntax:
    delimiter: str
    quoting: Quoting = "double"
    spaced: bool = False
    """Whether spaces after a delimiter belong to it, so that a quote may follow them."""

    @classmethod
    def of(cls, sample: str, delimiter: str, quoting: Quoting | None) -> "Syntax":
        """Unless it is given, the quoting is the first under which the sample is well formed."""
        cells = (cell for row in cls(delimiter).first_rows(sample) for cell in row.cells)
        has_late_quotes = f'{delimiter} "' in sample and any(cell.startswith('"') for cell in cells)
        usual = cls(delimiter, quoting or "double", spaced=delimiter == " " or has_late_quotes)
        if quoting or usual._can_parse(sample):
            return usual
        if '\\"' in sample and (escaped := replace(usual, quoting="backslash"))._can_parse(sample):
            return escaped
        return cls(delimiter, "none") if delimiter in "\t|" else usual

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Any:
        csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_ROW))
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.quoting == "none" else csv.QUOTE_MINIMAL,
            skipinitialspace=self.spaced,
            escapechar="\\" if self.quoting == "backslash" else None,
            strict=strict,
        )

    def first_rows(self, sample: str, *, strict: bool = False) -> list[Row]:
        """Those that are not empty, with their cells trimmed."""
        reader, rows, lines_before = self.reader(io.StringIO(sample, newline=""), strict=strict), [], 0
        for cells in reader:
            if any(trimmed := [cell.strip() for cell in cells]):
                rows.append(Row(trimmed, lines_before, reader.line_num))
            if len(rows) == _SAMPLE_ROWS:
                break
            lines_before = reader.line_num
        return rows

    def _can_parse(self, sample: str) -> bool:
        try:
            self.first_rows(sample, strict=True)
        except csv.Error as error:
            # A quote that is open at the end may close beyond the sample. If not, the full read refuses it.
            return "end of data" in str(error)
        return True
