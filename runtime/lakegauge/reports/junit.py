"""A verdict as JUnit XML, which build servers show as test results."""

from collections import Counter
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from lakegauge.checks import Finding, Verdict
from lakegauge.checks.storable import storable
from lakegauge.text import printable


def render(verdict: Verdict, name: str = "lakegauge") -> str:
    return render_all({name: verdict})


def render_all(outcomes: Mapping[str, Verdict | Exception], *, discreet: bool = False) -> str:
    """A suite for each dataset. One that could not be run has a single case, with the error.

    Build servers keep these files, so a run's is `discreet`: it rounds figures as a stored report does.
    """
    root, everything = Element("testsuites"), list[Finding]()
    for name, outcome in outcomes.items():
        not_run = Finding("run", "unknown", "a verdict", str(outcome))
        results: Sequence[Finding] = (not_run,)
        if isinstance(outcome, Verdict):
            results = (storable(outcome) if discreet else outcome).results
        _add_cases(SubElement(root, "testsuite", _totals(results), name=printable(name)), results)
        everything += results
    root.attrib = _totals(everything)
    indent(root)
    return tostring(root, "unicode", xml_declaration=True) + "\n"


def _totals(results: Sequence[Finding]) -> dict[str, str]:
    counts = Counter(result.status for result in results)
    return {"tests": str(len(results)), "failures": str(counts["failed"]), "errors": str(counts["unknown"])}


def _add_cases(suite: Element, results: Sequence[Finding]) -> None:
    """A warning passes, as it does in the exit code, and is written to its case's output."""
    names = Counter[str]()
    for result in results:
        title = printable(result.title + (f" where {result.segment}" if result.segment else ""))
        names[title] += 1  # Build servers merge cases that have the same name.
        title += f" ({names[title]})" if names[title] > 1 else ""
        case = SubElement(suite, "testcase", classname=suite.attrib["name"], name=title)
        text = printable(str(result))
        if tag := {"failed": "failure", "unknown": "error"}.get(result.status):
            SubElement(case, tag, message=text).text = text
        else:
            SubElement(case, "system-out").text = f"{result.status}: {text}"
