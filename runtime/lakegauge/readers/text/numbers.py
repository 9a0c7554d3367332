"""Numbers as people write them: with either decimal mark, thousands, a currency sign or brackets."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from lakegauge.readers.columns import LARGEST_FLOAT_AMOUNT
from lakegauge.readers.text.spellings import Spelling, all_match, each_distinct, stored_bytes, try_cast

_CURRENCIES = "$€£¥₹"
_FIXED_SPACES = "\u00a0\u202f\u2009"

# A leading zero, a phone number's plus, or a zero before an exponent (0E0) marks a code.
_WHOLE = r"(0|[1-9]\d*)"
_SMALL_INTEGER = r"-?(0|[1-9]\d{0,12})"
_BARE_POWER = r"-?[1-9]\d*[eE]\d{1,3}"
_NUMBER = (
    rf"-?{_WHOLE}|\+{_WHOLE}\.\d*|\+(0|[1-9]\d{{0,6}})|-?{_WHOLE}\.\d*|[-+]?\.\d+"
    rf"|[-+]?({_WHOLE}\.\d*|\.\d+)[eE][-+]?\d{{1,3}}|[-+]?{_WHOLE}[eE][-+]\d{{1,3}}|{_BARE_POWER}"
    r"|[-+]?(?i:nan|inf|infinity)"
)


def _are_small_integers(cells: pa.Array) -> bool:
    """The first way is the quicker, but only knows digits."""
    shortest, longest = pc.min_max(pc.binary_length(cells)).as_py().values()
    if shortest > 0 and longest < 14 and stored_bytes(cells).isdigit():
        return bool(pc.starts_with(cells, "0").true_count == pc.equal(cells, "0").true_count)
    return all_match(cells, _SMALL_INTEGER)


class Numbers(Spelling):
    ambiguity = "the mark in its numbers could set off decimals or thousands. Set decimal to '.' or ','."
    contradiction = "its numbers are in several currencies, have over 38 digits, or are codes such as 1E5."

    def __init__(self, point: str, is_given: bool = False) -> None:
        """If the point `is_given`, a plain space may set off thousands. Else it could be a phone number's."""
        self.convention = self._point = point
        self._separators = f"[{',' if point == '.' else '.'}'’{_FIXED_SPACES}{' ' * is_given}]"
        self._currencies: set[str] = set()
        self._largest, self._decimals = 0.0, 0
        self._is_floating = self._has_bare_powers = self._is_beyond_int64 = False

    def examine(self, cells: pa.Array) -> bool:
        if not _are_small_integers(cells):
            if (plain := self._plain(cells)) is None:
                return False
            signs = "" if plain is cells else _CURRENCIES
            self._currencies.update(sign for sign in signs if pc.match_substring(cells, sign).true_count)
            self._measure(plain)
        self.type = self._narrowest_type()
        return True

    def parse(self, cells: pa.Array) -> pa.Array:
        kind = self.type
        if (self._point == "." or kind == pa.int64()) and (values := try_cast(cells, kind)) is not None:
            return values
        return each_distinct(lambda distinct: pc.utf8_ltrim(self._respelled(distinct), "+").cast(kind), cells)

    def _measure(self, plain: pa.Array) -> None:
        marks = stored_bytes(plain).translate(None, b"0123456789")
        self.needs_convention |= b"." in marks
        if marks.strip(b"-."):  # an exponent, NaN or infinity
            self._is_floating = True
            self._has_bare_powers |= b"." not in marks and bool(
                re.search(rb"(E|\d\de)\d", stored_bytes(plain))
            )
            return
        largest, points = pc.max(pc.abs(plain.cast(pa.float64()))).as_py(), pc.find_substring(plain, ".")
        after_points = pc.subtract(pc.subtract(pc.binary_length(plain), points), 1)
        decimals = pc.max(after_points.filter(pc.greater_equal(points, 0))).as_py() or 0
        self._largest, self._decimals = max(self._largest, largest), max(self._decimals, decimals)
        self._is_beyond_int64 |= largest > 9e18 and try_cast(plain, pa.int64()) is None

    def _narrowest_type(self) -> pa.DataType | None:
        has_point, fits_decimal = self.needs_convention, self._largest < 10.0 ** (38 - self._decimals)
        if len(self._currencies) > 1 or (self._has_bare_powers and not has_point):  # then 1E5 is a code
            return None
        if self._is_floating or (has_point and not (self._largest >= LARGEST_FLOAT_AMOUNT and fits_decimal)):
            return pa.float64()
        if has_point or self._is_beyond_int64:
            return pa.decimal128(38, self._decimals) if fits_decimal else None
        return pa.int64()

    def _plain(self, cells: pa.Array) -> pa.Array | None:
        """The cells as a program would write them, if they all are numbers."""
        if all_match(cells, rf"-?{_WHOLE}" + (r"(\.\d+)?([eE][-+]\d\d)?" if self._point == "." else "")):
            return cells
        between, point = self._separators, f"[{self._point}]"
        grouped = rf"[1-9]\d{{0,2}}({between}\d{{3}})+|[1-9]\d?({between}\d\d)+{between}\d{{3}}"
        amount = rf"({grouped}|\d*)({point}\d*)?([eE][-+]?\d+)?"
        amount = rf"({amount}|[{_CURRENCIES}] ?-?{amount}|{amount}[ {_FIXED_SPACES}]?[{_CURRENCIES}])"
        if not all_match(cells, rf"[-+−]?({amount}|(?i:nan|inf|infinity))|\({amount}\)|{amount}-"):
            return None
        plain = self._respelled(cells)
        return pc.utf8_ltrim(plain, "+") if all_match(plain, _NUMBER) else None

    def _respelled(self, cells: pa.Array) -> pa.Array:
        cells = pc.replace_substring_regex(cells, f"{self._separators}|[{_CURRENCIES} ]", "")
        cells = pc.replace_substring_regex(cells, r"^(?:\((.*)\)|−(.*)|(.*)-)$", r"-\1\2\3")
        return pc.replace_substring(cells, self._point, ".")
