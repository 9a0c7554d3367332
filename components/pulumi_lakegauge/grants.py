"""From a spec to IAM statements. Each comes from a declared use, and is bound to the thing used."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pulumi import Input, Output

from lakegauge.errors import SpecError
from lakegauge.spec import Spec
from lakegauge.spec.clouds import Oci
from lakegauge.spec.wiring import METRIC_NAMESPACE
from pulumi_lakegauge.uses import read_buckets

_BUCKET, _CATALOG, _FUNCTION = "target.bucket.name", "target.catalog.id", "target.function.id"
_CALLER_TYPE, _CALLER = "request.principal.type", "request.principal.id"
_ACCESS_TO_CALL = ("read fn-function", "use fn-invocation")
# OCI allows 500 statements in all between the root and a compartment, so buckets share statements.
_BUCKETS_PER_STATEMENT = 20


@dataclass(frozen=True)
class Grant:
    """One IAM statement: Allow SUBJECT to ACCESS in COMPARTMENT where CONDITIONS."""

    subject: Input[str]
    access: str
    compartment: str
    conditions: Sequence[tuple[str, Input[str]]]
    """Variables and their values. A value that ends in `*` is a pattern."""
    joined_by: Literal["all", "any"] = "all"

    def __str__(self) -> str:
        """The statement, once no part is an Output."""
        tests = [f"{variable}={_literal(str(value))}" for variable, value in self.conditions]
        where = tests[0] if len(tests) == 1 else f"{self.joined_by} {{{', '.join(tests)}}}"
        return f"Allow {self.subject} to {self.access} in compartment id {self.compartment} where {where}"

    @property
    def statement(self) -> Output[str]:
        """Each statement is an Output of its own, so a preview can show those that name no new resource."""
        parts = Output.all(subject=self.subject, conditions=[list(pair) for pair in self.conditions])
        return parts.apply(lambda known: str(replace(self, **known)))


def _literal(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]+\*?", value):
        raise SpecError(f"{value!r} cannot go into an IAM statement. Use letters, digits, '.', '_' and '-'.")
    return f"/{value}/" if value.endswith("*") else f"'{value}'"


def service_grants(oci: Oci, region: str, code_bucket: Input[str], data_bucket: Input[str]) -> list[Grant]:
    """What OCI's own services need before the function exists: to fetch its ZIP, and to expire objects."""
    storage = oci.compartment_of("storage")
    application = [(_CALLER_TYPE, "fnapp"), ("request.principal.compartment.id", oci.compartment)]
    grants = [Grant("any-user", "read objects", storage, [*application, (_BUCKET, code_bucket)])]
    if not oci.data_bucket:
        grants += [
            Grant(
                f"service objectstorage-{region}", "manage object-family", storage, [(_BUCKET, data_bucket)]
            )
        ]
    return grants


def key_grants(oci: Oci, region: str, key: str) -> list[Grant]:
    """Object Storage encrypts a bucket with the customer's key, so it must be able to use it."""
    return [
        Grant(
            f"service objectstorage-{region}",
            "use keys",
            oci.compartment_of("vault"),
            [("target.key.id", key)],
        )
    ]


def function_grants(
    spec: Spec,
    oci: Oci,
    *,
    group: Input[str],
    function: Input[str],
    code_bucket: Input[str],
    data_bucket: Input[str],
    secret_names: Mapping[str, Mapping[str, Input[str]]],
) -> list[Grant]:
    """What the function may do. `group` is its subject in a statement."""

    def may(access: str, compartment: str, variable: str, *values: Input[str]) -> Grant:
        return Grant(group, access, compartment, [(variable, value) for value in values], "any")

    compartment_of, sources = oci.compartment_of, sorted(read_buckets(spec))
    return [
        *(
            may("read secret-bundles", compartment_of("vault"), "target.secret.name", *names.values())
            for names in secret_names.values()
        ),
        may("read objects", compartment_of("storage"), _BUCKET, code_bucket),
        may("manage objects", compartment_of("storage"), _BUCKET, data_bucket),
        *(
            may(
                "read objects",
                compartment_of("sources"),
                _BUCKET,
                *sources[start : start + _BUCKETS_PER_STATEMENT],
            )
            for start in range(0, len(sources), _BUCKETS_PER_STATEMENT)
        ),
        may("read data-catalog-namespaces", compartment_of("catalog"), _CATALOG, oci.catalog),
        may("use data-catalog-data-assets", compartment_of("catalog"), _CATALOG, oci.catalog),
        may("use metrics", oci.compartment, "target.metrics.namespace", METRIC_NAMESPACE),
        # Notifications has no variable for a topic, so this one is bound to the action instead.
        may("use ons-topics", compartment_of("alerts"), "request.permission", "ONS_TOPIC_PUBLISH"),
        # The function calls itself, to do long work in a detached call.
        *(may(access, oci.compartment, _FUNCTION, function) for access in _ACCESS_TO_CALL),
    ]


def caller_grants(spec: Spec, oci: Oci, function: Input[str]) -> list[Grant]:
    """Who may call the function: Events, and the REST tasks of the declared workspaces."""

    def may_call(subject: str, *caller: tuple[str, str]) -> Grant:
        return Grant(subject, "use fn-invocation", oci.compartment, [*caller, (_FUNCTION, function)])

    workspaces = {*oci.workspaces, *(pipeline.workspace for pipeline in spec.pipelines.values())}
    return [
        may_call("service cloudEvents"),
        *(may_call("any-user", (_CALLER_TYPE, "disworkspace"), (_CALLER, one)) for one in sorted(workspaces)),
    ]


def schedule_grants(oci: Oci, schedule: Input[str], function: Input[str]) -> list[Grant]:
    """Resource Scheduler looks the function up before it calls it."""
    conditions = [(_CALLER_TYPE, "resourceschedule"), (_CALLER, schedule), (_FUNCTION, function)]
    return [Grant("any-user", access, oci.compartment, conditions) for access in _ACCESS_TO_CALL]
