"""Functions keep secrets out of their configuration, and cannot fail unseen."""

import re
from collections.abc import Iterator, Mapping

from lakegauge_policies.model import SECRET, UNKNOWN, Resource, Stack, of_type, rule

FUNCTION = "oci:Functions/function:Function"
APPLICATION = "oci:Functions/application:Application"
LAMBDA = "aws:lambda/function:Function"

_SECRET_NAME = re.compile(
    r"password|passwd|passphrase|secret|token|(private|api|access)_?key|(^|_)(pass|pwd)$", re.IGNORECASE
)
_REFERENCE_NAME = re.compile(r"(id|name|arn|url|path|file)s?$", re.IGNORECASE)
_SECRET_VALUE = re.compile(
    r"-----BEGIN [A-Z ]*PRIVATE KEY"
    r"|\bA[KS]IA[0-9A-Z]{16}\b"  # an AWS access key
    r"|://[^/\s:]*:[^/\s@]+@"  # a URL with a password
    r"|(?i:\b(password|pwd)=[^\s;&])"  # a connection string with one
)


@rule(
    FUNCTION,
    APPLICATION,
    LAMBDA,
    why="Everyone who may inspect a function sees its configuration in plain text.",
    fix="Keep the value in a vault, and configure the secret's name or id.",
)
def function_config_holds_no_secret(function: Resource, _: Stack) -> Iterator[str]:
    config = function.get("environment.variables" if function.type == LAMBDA else "config")
    if config == SECRET:
        yield "its configuration holds a secret"
    for key, value in config.items() if isinstance(config, Mapping) else ():
        is_reference = _REFERENCE_NAME.search(key) or str(value).startswith(("ocid1.", "arn:", UNKNOWN))
        if (
            value == SECRET
            or _SECRET_VALUE.search(str(value))
            or (_SECRET_NAME.search(key) and not is_reference)
        ):
            yield f"its setting {key} holds a secret"


@rule(
    FUNCTION,
    why="OCI discards a function's output unless its application has a log.",
    fix="Add a logging.Log of the service functions, whose resource is the application.",
    needs_stack=True,
)
def functions_are_logged(function: Resource, stack: Stack) -> Iterator[str]:
    def covers(log: Resource) -> bool:
        source = "configuration.source.resource"
        application_id = function.get("applicationId")
        same_id = application_id not in (None, UNKNOWN) and log.get(source) == application_id
        return same_id or any(log.refers_to(parent, source) for parent in _applications(function, stack))

    if not any(
        covers(log) and log.get("isEnabled") is not False for log in of_type(stack, "oci:Logging/log:Log")
    ):
        yield "its application has no enabled log"


@rule(
    FUNCTION,
    LAMBDA,
    why="A function that fails on events has no caller to notice.",
    fix="Add an alarm on its errors: FunctionResponseCount in oci_faas, or Errors in AWS/Lambda.",
    needs_stack=True,
)
def functions_have_a_failure_alarm(function: Resource, stack: Stack) -> Iterator[str]:
    if function.type == LAMBDA:
        watched = any(
            alarm.get("metricName") == "Errors"
            and alarm.get("actionsEnabled") is not False
            and alarm.refers_to(function, "dimensions.FunctionName", "name")
            for alarm in of_type(stack, "aws:cloudwatch/metricAlarm:MetricAlarm")
        )
    else:
        subjects = [function, *_applications(function, stack)]
        alarms = of_type(stack, "oci:Monitoring/alarm:Alarm")
        watched = any(_watches_errors(alarm, subject) for alarm in alarms for subject in subjects)
    if not watched:
        yield "no enabled alarm watches its errors"


def _watches_errors(alarm: Resource, subject: Resource) -> bool:
    query = alarm.read("query") or ""
    names = {subject.get("id"), subject.get("displayName")}
    return (
        bool(alarm.get("isEnabled"))
        and alarm.get("namespace") == "oci_faas"
        and (query == UNKNOWN or '"error"' in query.lower())
        and (alarm.refers_to(subject, "query") or not names.isdisjoint(re.findall(r'"([^"]*)"', query)))
    )


def _applications(function: Resource, stack: Stack) -> list[Resource]:
    return [parent for parent in of_type(stack, APPLICATION) if function.refers_to(parent, "applicationId")]
