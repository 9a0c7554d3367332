"""The rules as Pulumi's own classes call them."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from pulumi_policy.proxy import UNKNOWN_STRING_VALUE, unknown_checking_proxy

from lakegauge.errors import SpecError
from lakegauge_policies import RULES, rule
from lakegauge_policies.pack import policies
from lakegauge_policies.waivers import Waivers

BROAD = "Allow group A to manage all-resources in compartment X"
POLICY = SimpleNamespace(
    resource_type="oci:Identity/policy:Policy",
    name="admins",
    urn="urn:pulumi:dev::p::oci:Identity/policy:Policy::admins",
    props=unknown_checking_proxy({"statements": [UNKNOWN_STRING_VALUE, BROAD]}),
    opts=SimpleNamespace(protect=False),
    property_dependencies={},
)


def load(tmp_path, waiver):
    (tmp_path / "waivers.yaml").write_text(f"waivers: [{waiver}]")
    return Waivers.load(tmp_path / "waivers.yaml")


def reports(waivers, name, args, rules=RULES):
    said = []
    (policy,) = (policy for policy in policies(waivers, rules) if policy.name == name)
    policy.validate(args, lambda message, _urn: said.append(message))
    return said


def test_a_known_statement_is_judged_beside_an_unknown_one_and_the_fix_is_given():
    (message,) = reports(Waivers(), "oci-grants-are-bound", POLICY)
    assert message.startswith(f"Here it grants all-resources: {BROAD}.\nFix: Name the resource type")


@pytest.mark.parametrize("text", ["", "# None today.\n", "waivers:\n"])
def test_the_last_waiver_can_be_deleted(tmp_path, text):
    (tmp_path / "waivers.yaml").write_text(text)
    assert Waivers.load(tmp_path / "waivers.yaml").waivers == ()


def test_a_waiver_lifts_the_rule_and_stays_visible(tmp_path):
    waivers = load(
        tmp_path, "{rule: oci-grants-are-bound, resource: admins, reason: They run this compartment.}"
    )
    assert reports(waivers, "oci-grants-are-bound", POLICY) == []
    assert reports(waivers, "waived", SimpleNamespace(resources=[POLICY])) == [
        f"oci-grants-are-bound: it grants all-resources: {BROAD}.\nReason: They run this compartment."
    ]


@pytest.mark.parametrize(
    "scope",
    [
        "rule: oci-grants-are-bound, resource: admins, stack: prod",
        "rule: oci-grants-are-bound, resource: others",
        "rule: resources-are-tagged, resource: admins",
    ],
)
def test_a_waiver_reaches_no_further_than_it_says(tmp_path, scope):
    assert reports(load(tmp_path, f"{{{scope}, reason: They run it.}}"), "oci-grants-are-bound", POLICY)


@pytest.mark.parametrize(
    ("waiver", "message"),
    [
        ("{rule: staging-expires, resource: a}", r"waivers\[0\].reason: this is required"),
        ("{rule: staging-expires, resource: a, reason: todo}", "three words or more"),
        ("{rule: staging-expire, resource: a, reason: It is emptied.}", "Did you mean 'staging-expires'"),
    ],
)
def test_a_waiver_needs_a_real_rule_and_a_written_reason(tmp_path, waiver, message):
    with pytest.raises(SpecError, match=message):
        load(tmp_path, waiver)


@pytest.mark.parametrize(("expires", "holds"), [("2999-01-01", True), ("2020-01-01", False)])
def test_a_waiver_can_expire(tmp_path, expires, holds):
    waivers = load(
        tmp_path,
        f"{{rule: oci-grants-are-bound, resource: admins, expires: {expires}, reason: They run it.}}",
    )

    said = reports(waivers, "oci-grants-are-bound", POLICY)

    assert [message.endswith("Its waiver expired on 2020-01-01.") for message in said] == (
        [] if holds else [True]
    )


@pytest.mark.parametrize(("scope", "count"), [("resource: gone", 1), ("resource: gone, stack: prod", 0)])
def test_a_waiver_that_waives_nothing_in_its_stack_is_reported(tmp_path, scope, count):
    waivers = load(tmp_path, f"{{rule: staging-expires, {scope}, reason: It is emptied.}}")

    said = reports(waivers, "waived", SimpleNamespace(resources=[POLICY]))

    assert ["staging-expires for gone waives nothing" in message for message in said] == [True] * count


def test_a_waiver_that_waives_nothing_blames_no_resource(tmp_path):
    waivers = load(tmp_path, "{rule: staging-expires, resource: gone, reason: It is emptied.}")
    blamed = []

    policies(waivers)[-1].validate(SimpleNamespace(resources=[POLICY]), lambda _, urn: blamed.append(urn))

    assert blamed == [None]


def test_a_rule_of_one_s_own_has_the_same_messages_and_waivers(tmp_path):
    @rule(POLICY.resource_type, why="Auditors ask.", fix="Describe it.")
    def policies_are_described(policy, _):
        if not policy.get("description"):
            yield "it has no description"

    rules = [*RULES, policies_are_described]
    (tmp_path / "waivers.yaml").write_text(
        "waivers: [{rule: policies-are-described, resource: admins, reason: It is old.}]"
    )

    said = [
        reports(each, "policies-are-described", POLICY, rules)
        for each in (Waivers(), Waivers.load(tmp_path / "waivers.yaml", rules))
    ]

    assert said == [["Here it has no description.\nFix: Describe it."], []]


def test_the_manual_lists_every_rule():
    manual = (Path(__file__).parents[2] / "docs/policies.md").read_text()
    assert [rule.name for rule in RULES if f"`{rule.name}`" not in manual] == []
