"""What a production review asks for."""

import pulumi
import pytest

from lakegauge.spec import Lake
from pulumi_lakegauge import GlueReader, Lakehouse, Settings
from pulumi_lakegauge.component import digest
from pulumi_lakegauge.testing import Clouds, deploy
from tests.components.specs import OCI, flights_spec
from tests.sandbox.projects import REPOSITORY

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pulumi_aws")

KEY, BOUNDARY = "ocid1.key.oc1..mine", "arn:aws:iam::123456789012:policy/boundary"


@pytest.fixture(scope="module")
def prod():
    config = {"lakegauge:bucket_key": KEY, "lakegauge:aws_permissions_boundary": BOUNDARY}
    return deploy(REPOSITORY, stack="prod", config=config)


def test_whatever_has_tags_has_one_s_own_too(prod):
    tags = [each.inputs[key] for each in prod for key in ("freeformTags", "tags") if key in each.inputs]

    assert len(tags) > 25
    assert all(each["cost-center"] == "analytics" and each["owner"] == "data-platform" for each in tags)


def test_a_tag_of_one_s_own_replaces_a_standard_one_in_any_case():
    settings = Settings(environment="dev", tags={"Owner": "finance"})

    tags = deploy({"oci": OCI}, settings=settings).one("Bucket", "-data").inputs["freeformTags"]

    assert tags == {"Owner": "finance", "environment": "dev", "managed-by": "lakegauge"}


def test_the_data_bucket_keeps_versions_for_a_while_under_a_key_that_it_may_use(prod):
    bucket, grant = prod.one("Bucket", "-data"), prod.one("Policy", f"key-{digest(KEY)}-1")
    rules = prod.one("ObjectLifecyclePolicy").inputs["rules"]

    assert (bucket.inputs["versioning"], bucket.inputs["kmsKeyId"]) == ("Enabled", KEY)
    assert [rule["timeAmount"] for rule in rules if rule["target"] == "previous-object-versions"] == [
        "30",
        "1",
    ]
    assert grant.inputs["statements"][0].startswith("Allow service objectstorage-eu-milan-1 to use keys")
    assert prod.index(prod.one("IamWait", f"key-{digest(KEY)}-wait")) < prod.index(bucket)
    assert prod.one("Log").inputs["retentionDuration"] == 90


def test_the_grant_on_a_key_stays_for_the_objects_that_it_encrypted():
    def policy_for(key):
        policies = deploy({"oci": OCI}, settings=Settings(bucket_key=key)).of("Policy")
        (policy,) = (each for each in policies if key in each.inputs["statements"][0])
        return policy

    old, new = policy_for(KEY), policy_for("ocid1.key.oc1..next")

    assert old.request.retainOnDelete
    assert old.urn != new.urn  # Otherwise the new key would overwrite the old one's statement.


def test_a_glue_table_with_no_location_gets_one_message():
    class NoLocation(Clouds):
        def call(self, args):
            return super().call(args) | {"storageDescriptors": []}

    lake = Lake(warehouse="adw", region="us-west-2", tables={"parq": ["store"]})
    with pytest.raises(pulumi.RunError, match=r"Glue gives no location for parq\.store"):
        deploy(lambda: GlueReader("tpcds", lake=lake).access_key_id, clouds=NoLocation())


def test_aws_users_have_the_boundary_and_their_keys_rotate_alone(prod):
    config = {"lakegauge:bucket_key": KEY, "lakegauge:aws_key_version": 2}
    rotated = deploy(REPOSITORY, stack="prod", config=config, clouds=Clouds(prod))

    assert {each.inputs["permissionsBoundary"] for each in prod.of("User") + prod.of("Role")} == {BOUNDARY}
    gone = {each.urn for each in prod} - {each.urn for each in rotated}
    assert gone == {each.urn for each in prod.of("AccessKey")}
    assert len(rotated.of("AccessKey")) == len(gone) == 2


def test_a_transform_adjusts_any_child():
    def slower(args):
        if args.type_ == "oci:Functions/function:Function":
            return pulumi.ResourceTransformResult(args.props | {"timeoutInSeconds": 120}, args.opts)
        return None

    spec = flights_spec(warehouses={}, datasets={})
    options = pulumi.ResourceOptions(transforms=[slower])

    resources = deploy(lambda: Lakehouse("lake", spec=spec, opts=options).outputs)

    assert resources.one("Function").inputs["timeoutInSeconds"] == 120


def test_a_spec_alone_deploys_with_placeholders_for_its_secrets():
    spec = {
        "oci": OCI,
        "warehouses": {"adw": {"kind": "adw", "user": "A", "database": "ocid1.autonomousdatabase.oc1..a"}},
        "owners": {"shop": {"notify": ["pagerduty"]}},
    }

    secrets = deploy(spec, settings=Settings(memory=512)).manifest.secrets

    assert (secrets["shop"].keys(), "password" in secrets["adw"]) == ({"pagerduty"}, True)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"lakegauge:tags": "finance"}, "lakegauge:tags: give a mapping"),
        ({"lakegauge:overrides": "dev.yaml"}, "lakegauge:overrides: give a mapping"),
        ({"lakegauge:tags": {"cost center": "a"}}, "a tag's name has at most"),
        ({"lakegauge:tags": dict.fromkeys("abcdefgh", "a")}, "at most 7"),
        ({"lakegauge:log_days": 45}, "30, 60, 90, 120, 150 or 180"),
        ({"lakegauge:overrides": {"datasets": {"flihgts": {"every": "1d"}}}}, "Did you mean 'flights'"),
    ],
)
def test_a_wrong_setting_gets_one_message(config, message):
    with pytest.raises(pulumi.RunError, match=message):
        deploy(REPOSITORY, stack="prod", config=config)
