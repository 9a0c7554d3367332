import base64
import json
from pathlib import Path

import pulumi
import pytest

from lakegauge.spec import parse_spec
from lakegauge.spec.documents import read_yaml
from lakegauge.spec.manifest import Manifest
from lakegauge_sandbox.oci import tenancy
from lakegauge_sandbox.oci.monitoring import Alarm
from pulumi_lakegauge import Access, Function, Grant, Lakehouse, Settings, Storage, VaultSecrets
from pulumi_lakegauge.bundle import Bundle, Platform
from pulumi_lakegauge.testing import Clouds, deploy
from tests.components.specs import FLIGHTS, OCI, WALLET, flights_spec, write_wallet

AWS_KEY = {"access_key_id", "secret_access_key"}
SECRETS = {"adw": {"password": "marker-password"}}


@pytest.fixture(scope="module")
def wallet(tmp_path_factory):
    return write_wallet(tmp_path_factory.mktemp("wallet") / "Wallet.zip")


def lakehouse(spec, stack="dev", config=None, earlier=(), **settings):
    def program():
        return Lakehouse(
            "lake", spec=spec, secrets=SECRETS, settings=Settings(platform="host", **settings)
        ).outputs

    return deploy(program, stack=stack, config=config, clouds=Clouds(earlier))


@pytest.fixture(scope="module")
def deployed(wallet):
    return lakehouse(flights_spec(wallet), config={"oci:configFileProfile": "DEPLOYER"})


def test_the_history_key_is_a_secret_that_updates_leave_alone(wallet, deployed):
    def key(resources):
        (secret,) = (one for one in resources.of("Secret") if one.name.endswith("history.key"))
        return secret.inputs["secretContent"]

    assert key(lakehouse(flights_spec(wallet), earlier=deployed)) == key(deployed)
    assert key(lakehouse(flights_spec(wallet))) != key(deployed)


def stored_manifest(resources):
    (stored,) = (one for one in resources.of("StorageObject") if "-manifest" in one.name)
    return stored


def manifest_of(resources):
    return Manifest.from_json(stored_manifest(resources).inputs["content"])


def test_each_credential_and_wallet_file_that_is_read_is_a_secret_that_the_manifest_names(deployed):
    resources = deployed
    stored = {one.inputs["secretName"]: one.inputs["secretContent"] for one in resources.of("Secret")}
    assert all("secretContent" in one.secret_inputs for one in resources.of("Secret"))
    names = manifest_of(resources).secrets["adw"]
    contents = {key: base64.b64decode(stored[name]["content"]) for key, name in names.items()}
    read = {name: WALLET[name] for name in ("ewallet.pem", "tnsnames.ora")}
    assert contents == read | {"password": b"marker-password"}


def test_the_function_is_configured_with_the_manifests_address_alone(deployed, wallet):
    resources, outputs = deployed, deployed.outputs
    assert resources.one("Function").inputs["config"] == {
        "LAKEGAUGE_SPEC": outputs["spec_url"].replace(
            "spec.json", stored_manifest(resources).inputs["object"]
        )
    }
    assert wallet not in manifest_of(resources).to_json()
    assert manifest_of(resources).data_bucket == outputs["data_bucket"]


def test_iam_is_written_in_the_home_region_with_the_stacks_credentials(deployed):
    resources = deployed
    home = resources.one("oci")
    assert (home.inputs["region"], home.inputs["configFileProfile"]) == ("uk-london-1", "DEPLOYER")
    in_home = {one.kind for one in resources if home.name in one.request.provider}
    assert in_home == {"DynamicGroup", "Policy"}
    assert all(home.name in policy.request.provider for policy in resources.of("Policy"))


def test_a_credential_that_is_a_secret_stays_one_in_the_home_provider():
    resources = deploy(
        lambda: Access("iam", tenancy_id="root", home_region="uk-london-1").statements,
        config={"oci:fingerprint": "marker"},
        secret_keys=["oci:fingerprint"],
    )
    assert "fingerprint" in resources.one("oci").secret_inputs


def test_another_machines_copy_of_the_zip_is_another_object():
    """Or the provider would look for it where the last machine kept it, and refuse even a preview."""

    def uploaded(cache):
        bundle = Bundle(Path(cache, "function-1.zip"), Platform.named("x86"))
        placed = dict.fromkeys(["compartment_id", "subnet_id", "manifest", "namespace", "code_bucket"], "x")
        resources = deploy(lambda: Function("f", bundle=bundle, **placed).function_id)
        (code,) = (one for one in resources.of("StorageObject") if "source" in one.inputs)
        return {code.name, code.inputs["object"]}

    assert uploaded("/laptop") == uploaded("/laptop")
    assert uploaded("/laptop").isdisjoint(uploaded("/ci"))


def test_nothing_calls_the_function_before_its_grants_exist(deployed):
    order = [one.name for one in deployed if one.request.custom]
    steps = [
        "lake-access-services-1",
        "lake-access-services-wait",
        stored_manifest(deployed).name,
        "lake-labels",
        "lake-access-function-1",
        "lake-access-function-wait",
        "lake-triggers-tasks",
    ]
    assert [name for name in order if name in steps] == steps


def test_only_the_data_bucket_outlives_the_stack_and_only_its_reports_and_profiles_expire(deployed):
    resources = deployed
    assert [one.name for one in resources if one.request.retainOnDelete] == ["lake-storage-data"]
    (rule,) = (
        each for each in resources.one("ObjectLifecyclePolicy").inputs["rules"] if each["target"] == "objects"
    )
    assert rule["objectNameFilter"] == {"inclusionPatterns": ["profiles/*", "reports/*"]}


def test_what_holds_data_is_protected_unless_the_stack_says_otherwise(deployed, wallet):
    assert {one.kind for one in deployed if one.request.protect} == {"Bucket", "Key", "Vault"}
    assert not any(one.request.protect for one in lakehouse(flights_spec(wallet), protect="false"))


def test_a_changed_spec_gets_a_manifest_beside_the_one_that_the_function_still_reads(deployed, wallet):
    changed = lakehouse(flights_spec(wallet, datasets={"other": FLIGHTS}), earlier=deployed)
    before, after = map(stored_manifest, (deployed, changed))
    assert before.name != after.name
    assert before.inputs["object"] != after.inputs["object"]
    assert changed.outputs["spec_url"] == deployed.outputs["spec_url"]
    assert list(changed.manifest.spec.datasets) == ["other"]


def test_a_new_secret_gets_a_new_manifest_and_a_rotated_one_does_not(wallet):
    secrets = {"adw": SECRETS["adw"] | {"wallet_password": "w"}}
    changed = deploy(flights_spec(wallet), secrets=secrets)
    same = deploy(flights_spec(wallet), secrets={"adw": {"password": "rotated"}})
    before = deploy(flights_spec(wallet), secrets=SECRETS)
    assert stored_manifest(changed).name != stored_manifest(before).name == stored_manifest(same).name


def test_names_outlast_a_rename_of_the_stack_but_not_its_life(deployed, wallet):
    def names(resources):
        named = [one for one in resources if one.kind != "Function"]  # it is named within its application
        return {
            one.inputs[key]
            for one in named
            for key in ("name", "displayName", "secretName", "owner")
            if key in one.inputs
        }

    assert len(names(deployed)) > 12
    assert names(deployed) == names(lakehouse(flights_spec(wallet), "renamed", earlier=deployed))
    assert names(deployed).isdisjoint(names(lakehouse(flights_spec(wallet))))


def test_what_exists_is_used_and_not_made(wallet, monkeypatch):
    warnings = []
    monkeypatch.setattr(pulumi.log, "warn", lambda text, *_: warnings.append(text))
    existing = {"vault": tenancy.VAULT, "key": tenancy.KEY, "data_bucket": "kept"}
    resources = lakehouse(flights_spec(wallet, oci=OCI | existing, alerts={"topic": "ocid1.onstopic.oc1..a"}))
    assert {"Key", "NotificationTopic", "ObjectLifecyclePolicy", "Vault"}.isdisjoint(
        one.kind for one in resources
    )
    manifest = manifest_of(resources)
    assert any("keep_days does not apply to kept" in text and "400 days" in text for text in warnings)
    assert (manifest.vault, manifest.data_bucket) == (tenancy.VAULT, "kept")
    assert (manifest.topic, manifest.topic_endpoint) == ("ocid1.onstopic.oc1..a", "https://old.example.com")


def test_export_makes_no_iam_and_hands_over_the_same_grants(deployed, wallet):
    resources = lakehouse(flights_spec(wallet), iam="export")
    outputs = resources.outputs
    assert resources.of("Policy") == resources.of("DynamicGroup") == []
    (group,) = outputs["iam"]["dynamic_groups"]
    assert group["matching_rule"] == f"resource.id = '{outputs['function_id']}'"
    statements = outputs["iam"]["statements"]
    assert len(statements) == sum(len(policy.inputs["statements"]) for policy in deployed.of("Policy"))
    assert statements[0].endswith("target.bucket.name=/lake-storage-dev-code-*/}")
    assert statements[2].startswith(f"Allow dynamic-group {group['name']} to read secret-bundles")


def test_500_datasets_make_no_more_resources_than_one(deployed, wallet):
    datasets = {f"d{number}": FLIGHTS | {"catalog": f"ADW/S/T{number}"} for number in range(500)}
    resources = lakehouse(flights_spec(wallet, datasets=datasets))
    assert len(resources) == len(deployed)
    assert len(resources.one("CatalogLabels").inputs["paths"]) == 500


def alarms_on(resources, namespace, metric, **dimensions):
    return [
        alarm.name.rpartition("-")[2]
        for alarm in resources.of("Alarm")
        if Alarm.model_construct(**alarm.inputs).selects(namespace, metric, dimensions)
    ]


def test_the_alarms_watch_this_deployments_own_errors_and_its_sweep(deployed):
    resources, name = deployed, manifest_of(deployed).name
    assert alarms_on(resources, "lakegauge", "Errors", deployment=name) == ["errors"]
    assert alarms_on(resources, "lakegauge", "Sweeps", deployment=name) == ["silence"]
    assert alarms_on(resources, "lakegauge", "Errors", deployment="another") == []


@pytest.mark.parametrize(
    ("code", "cause", "pages"),
    [
        ("502", "FunctionInvokeExecutionFailed", False),  # a closed gate, or a caller's typo
        ("503", "FunctionInvokeServiceUnavailable", False),
        ("429", "TooManyRequests", False),
        ("502", "FunctionInvokeContainerInitFail", True),
        ("502", "FunctionInvokeExecutionError", True),  # the container went away in the middle of a call
        ("502", "FunctionInvokeSubnetConfigError", True),
        ("504", "FunctionInvokeTimeout", True),
    ],
)
def test_only_a_function_that_cannot_run_pages_through_ocis_own_metric(deployed, code, cause, pages):
    resources, outputs = deployed, deployed.outputs
    response = {"responseType": "Error", "ErrorCode": code, "ErrorMessage": cause}
    for function, expected in [(outputs["function_id"], pages), ("another", False)]:
        found = alarms_on(resources, "oci_faas", "FunctionResponseCount", resourceId=function, **response)
        assert bool(found) == expected


def test_the_rest_task_gets_an_address_and_a_body(deployed):
    outputs = deployed.outputs
    assert (
        outputs["invoke_url"]
        == "https://functions.example.com/20181201/functions/ocid1.lake-function/actions/invoke"
    )
    assert json.loads(outputs["rest_body"]) == {"dataset": "flights", "outcome": "success"}


def insights_config(metric):
    reader = {"type": "ADWNativeDataReader", "params": {"sql_query": "SELECT * FROM sales", "auth": {}}}
    return {
        "input_schema": {"amount": {"data_type": "FLOAT", "variable_type": "CONTINUOUS"}},
        "reader": reader,
        "feature_metrics": {"amount": [{"type": metric}]},
    }


def test_a_sound_ml_insights_config_deploys_without_its_auth(wallet):
    dataset = {"monitor": insights_config("Mean"), "warehouse": "adw"}
    resources = lakehouse(flights_spec(wallet, datasets={"d": dataset}))
    assert "auth" not in manifest_of(resources).spec.datasets["d"].monitor.insights["reader"]["params"]


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"oci": None}, "oci: this is required to deploy"),
        ({"warehouses": {"adw": {"kind": "adw", "user": "A"}}}, "warehouses.adw: give a wallet"),
        (
            {"warehouses": {"adw": {"kind": "adw", "user": "A", "wallet": "gone.zip"}}},
            "warehouses.adw.wallet: cannot read gone.zip",
        ),
        (
            {"oci": OCI | {"data_bucket": "b"}, "datasets": {"d": {"after": {"bucket": "b"}}}},
            "would call itself",
        ),
        (
            {"datasets": {"d": {"monitor": {"source": {"path": "oci://a' or 'b@ns/x"}}}}},
            "is no bucket's name",
        ),
        ({"datasets": {"d": {"monitor": {"source": {"path": "day.csv"}}}}}, "cannot reach day.csv"),
        (
            {"datasets": {"d": {"monitor": insights_config("Maen"), "warehouse": "adw"}}},
            r"datasets\.d\.monitor: feature_metrics\.amount.*'Maen'.*Did you mean 'Mean'",
        ),
    ],
)
def test_a_spec_that_cannot_work_is_refused_before_any_resource(wallet, sections, message):
    def program():
        with pytest.raises(pulumi.RunError, match=message):
            Lakehouse("lake", spec=flights_spec(wallet, **sections), secrets=SECRETS)

    assert [one.kind for one in deploy(program) if one.kind != "Stack"] == []


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pulumi_aws")
def test_caches_and_lakes_get_their_keys_their_bucket_and_a_first_sync(wallet):
    stacks = Path(__file__).parents[2] / "stacks"
    declared = read_yaml(stacks / "spec.yaml")
    declared["warehouses"]["adw"] = {"kind": "adw", "user": "GAUGE", "wallet": wallet}
    declared["lakes"]["own"] = declared["lakes"]["tpcds"]
    given = {name: {"password": "p"} for name in declared["warehouses"]} | {
        "own": dict.fromkeys(AWS_KEY, "k")
    }
    resources = deploy(lambda: Lakehouse("lake", spec=parse_spec(declared, stacks), secrets=given).outputs)

    manifest = manifest_of(resources)
    assert all(manifest.secrets[owner].keys() == AWS_KEY for owner in ("aws", "tpcds", "own"))
    assert sorted(user.name for user in resources.of("User")) == ["lake-caches", "lake-lake-tpcds"]
    assert manifest.spec.caches["orders"].bucket.startswith("lake-caches-dev-staging-")
    assert manifest.spec.warehouses["mart"].iam_role.endswith("role/lake-caches-mart")
    assert "sales" in resources.outputs["staging_steps"]
    starts = [json.loads(call.inputs["invokeFunctionBody"]) for call in resources.of("InvokeFunction")]
    assert sorted(start.get("name", "") for start in starts) == ["", "own", "tpcds"]
    assert {"sweep": True} in starts


def test_components_work_alone_under_a_callers_parent_and_options():
    def program():
        mine = pulumi.ComponentResource("acme:index:Platform", "platform")
        options = pulumi.ResourceOptions(parent=mine, protect=True)
        Storage("files", compartment_id="c", opts=options)
        VaultSecrets(
            "keys", compartment_id="c", values={"api": {"token": pulumi.Output.from_input("t")}}, opts=options
        )

    resources = deploy(program)
    made = [one for one in resources if one.type.startswith("oci:")]
    assert sorted(one.kind for one in made) == ["Bucket", "Bucket", "Key", "Secret", "Vault"]
    assert all(
        one.request.protect and "acme:index:Platform$lakegauge:index:" in one.request.parent for one in made
    )


def test_statements_are_split_at_the_limit_and_rise_to_the_tenancy_when_they_span_compartments():
    def program():
        access = Access("iam", tenancy_id="root", home_region="uk-london-1")
        access.allow("near", [Grant("group A", "read objects", "one", [("v", f"b{n}")]) for n in range(51)])
        access.allow(
            "far", [Grant("group A", "read objects", place, [("v", "b")]) for place in ("one", "two")]
        )

    policies = {one.name: one.inputs for one in deploy(program).of("Policy")}
    assert {name: (one["compartmentId"], len(one["statements"])) for name, one in policies.items()} == {
        "iam-near-1": ("one", 50),
        "iam-near-2": ("one", 1),
        "iam-far-1": ("root", 2),
    }


def test_an_owner_gets_a_topic_for_its_e_mail_and_secrets_for_its_services(wallet):
    spec = flights_spec(wallet, owners={"shop": {"email": "shop@example.com", "notify": ["slack"]}})

    def with_slack(**slack):
        secrets = SECRETS | {"shop": slack}
        return deploy(
            lambda: Lakehouse("lake", spec=spec, secrets=secrets, settings=Settings(platform="host")).outputs
        )

    resources = with_slack(slack="https://hooks.example.com/marker")

    manifest = manifest_of(resources)
    assert (
        resources.one("Subscription").inputs["topicId"]
        == manifest.owner_topics["shop"]["id"]
        != manifest.topic
    )
    assert manifest.secrets["shop"].keys() == {"slack"}
    with pytest.raises(pulumi.RunError, match=r"secrets\.shop\.slack: this is required"):
        with_slack()
    with pytest.raises(
        pulumi.RunError, match=r"secrets\.shop\.slack: give an address that starts with https"
    ):
        with_slack(slack="http://hooks.example.com/marker")
