"""An alert as each service takes it. Users' text stays text in all of them."""

import re
from dataclasses import asdict
from typing import Any

from lakegauge.status.record import Alert
from lakegauge.text import printable

Json = dict[str, Any]

_MOST_NAMES = 100
_SLACK_HEADER, _SLACK_SECTION, _PAGERDUTY_SUMMARY, _PAGERDUTY_KEY = 150, 3000, 1024, 255


def title(alert: Alert, deployment: str) -> str:
    return printable(f"[{deployment}] {alert.title}")


def body(alert: Alert, deployment: str) -> str:
    """Its last line is a key to deduplicate by."""
    about = alert.about
    facts = {
        "Datasets": _names(about.datasets) if about.datasets != (alert.subject,) else None,
        "Pipeline": about.pipeline,
        "Run": about.run,
        "Built from it": _names(about.downstream),
        "Owner": about.owner,
        "Runbook": about.runbook,
        "Report": about.report,
        "Key": f"{deployment}/{alert.key}",
    }
    lines = [*alert.changes, "", *(f"{label}: {fact}" for label, fact in facts.items() if fact)]
    return "\n".join(map(printable, lines))


def for_slack(alert: Alert, deployment: str) -> Json:
    """Slack reads `<!channel>` as a ping and `*` as bold, except in plain_text."""

    def plain(text: str, longest: int) -> Json:
        return {"type": "plain_text", "text": _escaped(text, longest), "emoji": False}

    headline, paragraphs = title(alert, deployment), body(alert, deployment).split("\n\n")
    blocks: list[Json] = [{"type": "header", "text": plain(headline, _SLACK_HEADER)}]
    blocks += [{"type": "section", "text": plain(each, _SLACK_SECTION)} for each in paragraphs]
    if runbook := alert.about.runbook:
        links = " ".join(f"<{_escaped(each, _SLACK_SECTION)}|Open the runbook>" for each in runbook.split())
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": links, "verbatim": True}})
    return {"text": _escaped(headline, _SLACK_SECTION), "mrkdwn": False, "blocks": blocks}


def for_pagerduty(alert: Alert, deployment: str, routing_key: str) -> Json:
    """All alerts on one subject are one incident, which the last recovery resolves."""
    event = {"routing_key": routing_key, "dedup_key": f"{deployment}/{alert.subject}"[-_PAGERDUTY_KEY:]}
    if alert.severity == "recovered":
        return event | {"event_action": "resolve"}
    payload = {
        "summary": title(alert, deployment)[:_PAGERDUTY_SUMMARY],
        "source": deployment,
        "severity": alert.severity,
        "component": alert.subject,
        "custom_details": {"changes": alert.changes, **asdict(alert.about)},
    }
    links = [{"href": each, "text": "Runbook"} for each in (alert.about.runbook or "").split()]
    return event | {"event_action": "trigger", "payload": payload, "links": links}


def for_webhook(alert: Alert, deployment: str) -> Json:
    return {
        "key": f"{deployment}/{alert.key}",
        "deployment": deployment,
        "subject": alert.subject,
        "severity": alert.severity,
        "title": alert.title,
        "changes": alert.changes,
        **asdict(alert.about),
    }


def _names(names: tuple[str, ...]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f", and {more:,} more" if more > 0 else "")


def _escaped(text: str, longest: int) -> str:
    escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # A cut must not leave half of an escape.
    return escaped if len(escaped) <= longest else re.sub(r"&\w*$", "", escaped[: longest - 1]) + "…"
