"""PL/SQL blocks that only call procedures, by named arguments, and the packages that serve them."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from seerdb.server import Result

from lakegauge_sandbox.adw.errors import OracleError

_IN, _OUT = 32, 16  # a bind's direction on the wire
_VALUE = r":\w+|'(?:[^']|'')*'|-?\d+(?:\.\d+)?|null|true|false"
_ARGUMENT = rf"\s*(\w+)\s*=>\s*({_VALUE})\s*"
_CALL = re.compile(rf"(?is)\s*(\w+)\.(\w+)\s*(?:\(((?:{_ARGUMENT}(?:,{_ARGUMENT})*)?)\))?\s*;")
_BLOCK = re.compile(r"(?is)\s*begin\b(.*)\bend\s*;\s*")


@dataclass
class Out:
    """A procedure marks a parameter as OUT by giving it this type, and answers in `value`."""

    value: object = None


@dataclass(frozen=True)
class Package:
    procedures: object
    needs: str
    """The privilege without which a user cannot even see it."""

    def procedure(self, name: str) -> Callable[..., Any]:
        found = None if name.startswith("_") else getattr(self.procedures, name.lower(), None)
        if not inspect.ismethod(found):
            raise compile_error(f"PLS-00302: component '{name.upper()}' must be declared")
        return found


def is_block(sql: str) -> bool:
    return bool(re.match(r"(?i)\s*(begin|declare)\b", sql))


def run_block(sql: str, values: Sequence[object], session: object, find: Callable[[str], Package]) -> Result:
    block = _BLOCK.fullmatch(sql)
    if block is None or _CALL.sub("", block[1]).strip():
        raise compile_error("PLS-00103: the stand-in runs only calls with named arguments")
    calls = [
        (call[1], call[2], re.findall(f"(?is){_ARGUMENT}", call[3] or ""))
        for call in _CALL.finditer(block[1])
    ]
    names = dict.fromkeys(text.upper() for *_, given in calls for _, text in given if text.startswith(":"))
    binds = dict(zip(names, values, strict=True))
    for package, name, given in calls:
        procedure = find(package.upper()).procedure(name)
        signature, arguments = inspect.signature(procedure), {}
        for parameter, text in ((parameter.lower(), text) for parameter, text in given):
            declared = signature.parameters.get(parameter)
            if declared and re.search(r"\bOut\b", str(declared.annotation)):
                binds[text.upper()] = Out()
            arguments[parameter] = binds[text.upper()] if text.startswith(":") else _literal(text)
        try:
            signature.bind(session, **arguments)
        except TypeError:
            raise compile_error(
                f"PLS-00306: wrong number or types of arguments in call to '{name}'"
            ) from None
        procedure(session, **arguments)
    return Result(
        out_binds=[value.value if isinstance(value, Out) else value for value in binds.values()],
        bind_directions=tuple(_OUT if isinstance(value, Out) else _IN for value in binds.values()),
    )


def compile_error(message: str) -> OracleError:
    return OracleError(6550, f"line 1, column 7:\n{message}")


def _literal(text: str) -> object:
    if text.startswith("'"):
        return text[1:-1].replace("''", "'") or None
    words = {"null": None, "true": True, "false": False}
    return words[text.lower()] if text.lower() in words else Decimal(text)
