import pytest

from lakegauge_sandbox.oci.iam import DynamicGroup, Policy, allows
from lakegauge_sandbox.oci.protocol import Principal, ServiceError, parsed
from lakegauge_sandbox.oci.statements import parse_condition, parse_statement
from lakegauge_sandbox.oci.tenancy import COMPARTMENT, TENANCY, Tenancy
from tests.sandbox.oci.helpers import HERE

ELSEWHERE = "ocid1.compartment.oc1..other"
FUNCTION = Principal("fnfunc", "ocid1.fnfunc.oc1..mine", COMPARTMENT)


def tenancy_with(*statements, held_in=TENANCY):
    tenancy = Tenancy("")
    named = {"name": "gauge", "description": "A test."}
    rule = f"ALL {{resource.type = 'fnfunc', resource.id = '{FUNCTION.id}'}}"
    tenancy.put(parsed(DynamicGroup, named | {"compartmentId": TENANCY, "matchingRule": rule}))
    tenancy.put(parsed(Policy, named | {"compartmentId": held_in, "statements": list(statements)}))
    return tenancy


@pytest.mark.parametrize(
    ("condition", "holds"),
    [
        ("a = 'x'", True),
        ("a = 'X'", True),
        ("a != 'x'", False),
        ("absent != 'x'", False),
        ("b = /data-*/", True),
        ("b = /code-*/", False),
        ("any {a='y', b='data-1'}", True),
        ("all {a='y', b='data-1'}", False),
        ("all {b=/data-*/, any {a='y', a='x'}}", True),
        ("all {any {a='y', a='z'}, b='data-1'}", False),
        ("a = 'x, y}'", False),
    ],
)
def test_conditions(condition, holds):
    assert parse_condition(condition)({"a": "x", "b": "data-1"}) is holds


@pytest.mark.parametrize(
    "statement",
    [
        "Allow dynamic-group g to write objects in tenancy",
        "Allow dynamic-group g to read secret-bundle in tenancy",
        "Allow dynamic-group g to {OBJECT_WRITE} in tenancy",
        "Allow dynamic-group g to read objects",
        "Allow dynamic-group g to read objects in tenancy where a = x",
        "Allow dynamic-group g to read objects in tenancy where any {a = 'x'",
        "Allow dynamic-group g to read objects in tenancy where a = 'x' and b = 'y'",
    ],
)
def test_what_is_not_a_statement_is_refused(statement):
    with pytest.raises(ServiceError, match="400-InvalidParameter"):
        parse_statement(statement)


def test_a_grant_holds_for_its_members_verb_and_compartment_alone():
    tenancy = tenancy_with(f"Allow dynamic-group gauge to read objects {HERE}")
    other = Principal("fnfunc", "ocid1.fnfunc.oc1..other", COMPARTMENT)

    assert allows(tenancy, FUNCTION, "OBJECT_READ", COMPARTMENT, {})
    assert allows(tenancy, FUNCTION, "OBJECT_INSPECT", COMPARTMENT, {})
    assert not allows(tenancy, FUNCTION, "OBJECT_OVERWRITE", COMPARTMENT, {})
    assert not allows(tenancy, FUNCTION, "SECRET_BUNDLE_READ", COMPARTMENT, {})
    assert not allows(tenancy, FUNCTION, "OBJECT_READ", ELSEWHERE, {})
    assert not allows(tenancy, other, "OBJECT_READ", COMPARTMENT, {})


def test_any_user_is_narrowed_by_the_principal():
    tenancy = tenancy_with(
        f"Allow any-user to use fn-invocation {HERE} where request.principal.type='disworkspace'"
    )

    assert allows(tenancy, Principal("disworkspace", "w"), "FN_INVOCATION", COMPARTMENT, {})
    assert not allows(tenancy, FUNCTION, "FN_INVOCATION", COMPARTMENT, {})


@pytest.mark.parametrize("place", ["in tenancy", f"in compartment id {ELSEWHERE}"])
def test_a_policy_cannot_grant_outside_its_compartment(place):
    with pytest.raises(ServiceError, match="only grant within"):
        tenancy_with(f"Allow dynamic-group gauge to read objects {place}", held_in=COMPARTMENT)
