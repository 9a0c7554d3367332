"""Write the manual's reference pages from the code.

python -m tests.reference
"""

import ast
import inspect
import json
import textwrap
from pathlib import Path
from pkgutil import resolve_name
from types import UnionType
from typing import Annotated, Literal, Union, get_args, get_origin

from pydantic import BaseModel
from typer.main import get_command

import pulumi_lakegauge
from lakegauge.cli.app import app
from lakegauge.spec import InsightsMonitor, Monitor, Source
from lakegauge.spec.checks import CheckEntry, Parent, Reconcile, Subject
from lakegauge.spec.composition import SpecFile

DOCS = Path(__file__).resolve().parents[1] / "docs"
GENERATED = "<!-- Written by `python -m tests.reference`. To change it, change the code. -->"

CHECK_EXAMPLES = {
    "unique": "{unique: [order_id, line]}",
    "rows": "{rows: {min: 100}}",
    "duplicate_rows": "{duplicate_rows: {max: 0}}",
    "schema": "{schema: {allow: [added]}}",
    "count": "{column: email, count: {min: 50}}",
    "nulls": "{column: order_id, nulls: {max: 0}}",
    "null_share": "{column: email, null_share: {max: 0.1}}",
    "distinct": "{column: country, distinct: {min: 2, max: 30}}",
    "min": "{column: ordered_at, min: {min: 2020-01-01}}",
    "max": "{column: amount, max: {max: 10000}}",
    "sum": "{column: amount, sum: {min: 0, change: {min: -10%, max: 25%}}}",
    "mean": "{column: amount, mean: {min: 20, max: 80}}",
    "stddev": "{column: amount, stddev: {max: 50}}",
    "skewness": "{column: amount, skewness: {max: 3}}",
    "kurtosis": "{column: amount, kurtosis: {max: 20}}",
    "zeros": "{column: amount, zeros: {max: 5}}",
    "nans": "{column: amount, nans: {max: 0}}",
    "infinities": "{column: amount, infinities: {max: 0}}",
    "quantiles": "{column: amount, quantiles: {0.5: {min: 20}, 0.99: {max: 500}}}",
    "type": "{column: amount, type: [float, decimal]}",
    "fresh_within": "{column: ordered_at, fresh_within: 26h}",
    "between": "{column: amount, between: [0, null]}",
    "values_in": "{column: channel, values_in: [web, app, kiosk]}",
    "values_not_in": "{column: country, values_not_in: [XX, unknown]}",
    "matches": '{column: country, matches: "[A-Z]{2}"}',
    "holds": '{holds: "shipped_at >= ordered_at"}',
    "references": "{column: customer_id, references: {dataset: customers, column: id}}",
    "failing_rows": '{failing_rows: "select email from {source} group by email having count(*) > 50"}',
    "reconcile": "{reconcile: {dataset: raw_orders, compare: [rows, {sum: amount}]}}",
    "drift": "{column: amount, drift: {psi: 0.2}}",
}
INTERNAL = {"associations", "by_key", "rows_at_fault", "request", "row_marks", "row_sample"}
PYTHON_NAMES = [
    *(
        f"lakegauge.{name}"
        for name in ("profile", "check", "Verdict", "Profile", "Project", "LakegaugeError")
    ),
    *(f"lakegauge.checks.{name}" for name in ("Finding", "PastLoad", "VerdictError")),
    "lakegauge.reports.html.render",
    "lakegauge.spec.load_spec",
    "lakegauge.cache.load",
    "lakegauge.glue.sync",
]
COMPONENT_NAMES = [
    *(
        f"pulumi_lakegauge.{name}"
        for name in sorted(pulumi_lakegauge.__all__, key=lambda it: it != "Lakehouse")
    ),
    *(f"pulumi_lakegauge.testing.{name}" for name in ("deploy", "Deployed", "Resource")),
]


def page(title, introduction, parts):
    return "\n\n".join([f"# {title}", GENERATED, introduction, *parts]) + "\n"


def table(header, rows):
    def cells(row):
        return "| " + " | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) + " |"

    return "\n".join([cells(header), "|---" * len(header) + "|", *map(cells, rows)])


def fields_of(model):
    model.model_rebuild()
    return {field.alias or name: field for name, field in model.model_fields.items()}


def key_table(fields):
    def row(key, field):
        assert field.description, f"Give the key {key} a docstring."
        default = field.default
        is_empty = default is None or default in ((), {}, "") or isinstance(default, BaseModel)
        shown = "required" if field.is_required() else "" if is_empty else f"`{written(default)}`"
        choices = ", ".join(f"`{each}`" for each in literals(field.annotation))
        return f"`{key}`", shown, field.description + (f" Values: {choices}." if choices else "")

    return table(["key", "default", "meaning"], [row(key, it) for key, it in fields.items() if key != "kind"])


def written(value):
    return value if isinstance(value, str) else json.dumps(value)


def literals(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    is_open = get_origin(annotation) in (Union, UnionType) and any(
        get_origin(each) is not Literal and each is not type(None) for each in get_args(annotation)
    )
    return [] if is_open else [each for part in get_args(annotation) for each in literals(part)]


def models_in(annotation):
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    parts = get_args(annotation)[:1] if get_origin(annotation) is Annotated else get_args(annotation)
    return [model for part in parts for model in models_in(part)]


def sections(model, path):
    fields = fields_of(model)
    kind = f", of kind {get_args(fields['kind'].annotation)[0]}" if "kind" in fields else ""
    yield f"## {path or 'The top level'}{kind}\n\n{key_table(fields)}"
    for key, field in fields.items():
        below = f"{path}.{key}".lstrip(".") + (".NAME" if get_origin(field.annotation) is dict else "")
        for child in models_in(field.annotation):
            # Monitors and sources appear in several places, so each has one section of its own.
            if child not in (Monitor, InsightsMonitor, Source, CheckEntry) and (
                key != "trust" or "adw" in kind
            ):
                yield from sections(child, below)


def spec_keys():
    introduction = (
        "Every key of [the spec](spec.md) and of a [monitor](monitors.md).\n"
        "[Checks](checks.md) has those of a check, and "
        "[Deploying](deploying.md#the-stack-file) those of a stack file."
    )
    parts = [*sections(SpecFile, ""), *sections(Monitor, "monitor"), *sections(Source, "source")]
    return page("Keys of the spec", introduction, parts)


def checks():
    fields = fields_of(CheckEntry)
    claims = {key: it for key, it in fields.items() if any(subject in it.metadata for subject in Subject)}
    rules = ", ".join(f"`{key}`" for key, field in claims.items() if Subject.COUNTED in field.metadata)
    introduction = (
        "Each entry of a [monitor](monitors.md)'s `checks` makes one or more claims.\n\n"
        "- *Bounds* are `{min, max}`, and allow both ends. "
        "[Profiles](profiles.md#figures) defines the figures.\n"
        "- Bounds on `rows` or on a column's figure may also have `change`. "
        "That is how far it may move from the last good load.\n"
        f"- A *rule* counts the rows that break it. The rules are {rules}."
    )
    options = key_table({key: field for key, field in fields.items() if key not in claims})
    parts = [f"## Options\n\n{options}", "## Claims"]
    for key, field in claims.items():
        meaning = textwrap.fill(" ".join(field.description.split()), 120)
        parts.append(f"### {key}\n\n{meaning}\n\n```yaml\nchecks:\n  - {CHECK_EXAMPLES[key]}\n```")
        parts += [key_table(fields_of(it)) for it in models_in(field.annotation) if it in (Parent, Reconcile)]
    return page("Checks", introduction, parts)


def command_sections(command, words):
    if hasattr(command, "commands"):
        for name, each in command.commands.items():
            yield from command_sections(each, [*words, name])
        return
    rows = []
    for each in command.params:
        assert each.help, f"Give {each.name} of {words} a help text."
        is_argument = each.param_type_name == "argument"
        value = each.metavar or ""
        rows.append((f"`{value if is_argument else f'{each.opts[0]} {value}'.strip()}`", each.help))
    yield f"## {' '.join(words)}\n\n{inspect.cleandoc(command.help)}\n\n{table(['takes', 'meaning'], rows)}"


def commands():
    introduction = """\
Results go to standard output, and progress goes to standard error. `--spec` may be given as `LAKEGAUGE_SPEC`.

| exit code | means |
|---|---|
| 0 | It is done. Every check passed, or only warned. |
| 1 | A check failed. |
| 2 | Something could not be run or evaluated. One message says why. |

`LAKEGAUGE_DEBUG=1` shows an error's traceback, in which a library may quote data.
`lakegauge --install-completion` teaches your shell the commands.
[The sandbox](sandbox.md#commands) has commands of its own."""
    return page("Commands", introduction, command_sections(get_command(app), ["lakegauge"]))


def signature(function, name):
    def parameter(argument, default):
        annotation = f": {ast.unparse(argument.annotation)}" if argument.annotation else ""
        return argument.arg + annotation + (f" = {ast.unparse(default)}" if default else "")

    given = function.args
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    parts = [parameter(*each) for each in zip(given.args, defaults, strict=True)]
    parts += [f"*{parameter(given.vararg, None)}"] if given.vararg else ["*"] if given.kwonlyargs else []
    parts += [parameter(*each) for each in zip(given.kwonlyargs, given.kw_defaults, strict=True)]
    parts = [part for part in parts if part not in ("self", "cls")]
    result = f" -> {ast.unparse(function.returns)}" if function.name != "__init__" else ""
    if len(line := f"{name}({', '.join(parts)}){result}") <= 110:
        return line
    return f"{name}(\n" + "".join(f"    {part},\n" for part in parts) + f"){result}"


def prose(node):
    """A docstring, with its `Args:` as a list."""
    text, _, arguments = (ast.get_docstring(node) or "").partition("\n\nArgs:\n")
    items = textwrap.dedent(arguments).replace("\n    ", " ").splitlines()
    return [text, "\n".join("- `{}`:{}".format(*item.split(":", 1)) for item in items)]


def members(node, name):
    attributes, methods = [], []
    for member, after in zip(node.body, [*node.body[1:], None], strict=True):
        match member:
            case ast.AnnAssign(target=ast.Name(id=key)) if (
                key[0] != "_" and not key.isupper() and key not in INTERNAL
            ):
                meaning = after.value.value if isinstance(after, ast.Expr) else ""
                attributes.append((f"`{key}`", f"`{ast.unparse(member.annotation)}`", meaning))
            case ast.FunctionDef(name=key) if key[0] != "_":
                if any("property" in ast.unparse(each) for each in member.decorator_list):
                    attributes.append((f"`{key}`", f"`{ast.unparse(member.returns)}`", prose(member)[0]))
                else:
                    methods += [f"```py\n{signature(member, f'{name}.{key}')}\n```", *prose(member)]
    return [table(["attribute", "type", "meaning"], attributes) if attributes else "", *methods]


def api_section(dotted):
    node, name = ast.parse(inspect.getsource(resolve_name(dotted))).body[0], dotted.rpartition(".")[2]
    is_class = isinstance(node, ast.ClassDef)
    calls = [it for it in node.body if getattr(it, "name", "") == "__init__"] if is_class else [node]
    parts = [f"### {dotted}", *(f"```py\n{signature(call, name)}\n```" for call in calls), *prose(node)]
    if is_class and name != "Settings":
        parts += [*(text for call in calls for text in prose(call)), *members(node, name)]
    return "\n\n".join(filter(None, parts))


def api():
    introduction = (
        "[Recipes](recipes.md) shows these at work. [ML Insights](insights.md) and the steps of a\n"
        "[Glue sync](glue.md#from-python) have pages of their own."
    )
    components = (
        "## Pulumi components\n\nA component's attributes are its outputs.\n"
        "[Deploying](deploying.md#in-your-own-program) has an example, and the keys of `Settings`."
    )
    parts = [
        "## The library",
        *map(api_section, PYTHON_NAMES),
        components,
        *map(api_section, COMPONENT_NAMES),
    ]
    return page("Python and the components", introduction, parts)


PAGES = {"api.md": api, "checks.md": checks, "commands.md": commands, "spec-keys.md": spec_keys}

if __name__ == "__main__":
    for file, write in PAGES.items():
        (DOCS / file).write_text(write())
