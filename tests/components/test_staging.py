"""The component's resources are made in the AWS stand-in, by the sandbox's provider, and then used."""

import json

import pulumi
import pytest

from lakegauge.cache import load_declared
from lakegauge.errors import SpecError
from lakegauge.spec import parse_spec
from lakegauge.warehouses import Warehouses
from lakegauge_sandbox import dbms_cloud, snowflake
from lakegauge_sandbox.aws import AccessDeniedError
from lakegauge_sandbox.aws_provider import AwsProvider
from lakegauge_sandbox.given_secrets import GivenSecrets
from lakegauge_sandbox.plugins.provider import _whole
from pulumi_lakegauge import testing
from pulumi_lakegauge.staging import StagingBucket
from tests.runtime.cache.conftest import world  # noqa: F401

TRUST = {
    "snowflake": {"principal": snowflake.PRINCIPAL, "external_id": snowflake.EXTERNAL_ID},
    "adw": {"principal": dbms_cloud.PRINCIPAL, "external_id": dbms_cloud.EXTERNAL_ID},
}
SNOWFLAKE = {"kind": "snowflake", "account": "a", "user": "u", "database": "d"}
REDSHIFT = {"kind": "redshift", "host": "mart.example.com", "database": "d", "user": "u"}


class SandboxAws(testing.Clouds):
    def new_resource(self, args):
        if not args.typ.startswith("aws:"):
            return super().new_resource(args)
        provider, inputs = AwsProvider(), _whole(args.inputs)
        provider.configure({"region": "us-east-1"})
        provider.check(args.typ, inputs)
        resource_id, outputs = provider.create(args.typ, inputs)
        return resource_id, inputs | outputs


@pytest.fixture(scope="module")
def deploy(world):  # noqa: F811
    def deploy(document, **arguments):
        def program():
            made = StagingBucket("s", spec=parse_spec(document), region="us-east-1", **arguments)
            return {
                "spec": made.spec,
                "steps": made.admin_steps,
                "secrets": made.secrets,
                "bucket": made.bucket,
            }

        with pytest.MonkeyPatch.context() as patch:
            for name, value in world.aws.environment().items():
                patch.setenv(name, value)
            return testing.deploy(program, clouds=SandboxAws())

    return deploy


def test_a_chain_of_caches_loads_with_nothing_but_what_the_stack_made(world, deploy):  # noqa: F811
    own_access = {"iam_role", "storage_integration", "credential"}
    warehouses = {
        name: {key: value for key, value in declared.items() if key not in own_access}
        | ({"trust": TRUST[name]} if name in TRUST else {})
        for name, declared in world.warehouses.items()
    }
    tables = [world.numbers("duckdb", 1, 2), *map(world.name, ["snowflake", "adw", "redshift"])]
    caches = {f"c{n}": {"source": tables[n], "target": tables[n + 1], "prefix": f"p{n}"} for n in range(3)}
    made = deploy({"warehouses": warehouses, "caches": caches}).outputs

    world.snowflake.administer(made["steps"]["snowflake"][0])
    world.run("adw.", made["steps"]["adw"][1])
    for name in caches:
        load_declared(
            name,
            made["spec"],
            Warehouses(made["spec"].warehouses, GivenSecrets(world.secret_values | made["secrets"])),
        )
    assert world.ids(tables[-1]) == [1, 2]

    bucket = f"arn:aws:s3:::{made['bucket']}"
    target = world.aws.assume(
        made["spec"].warehouses["redshift"].iam_role, "redshift.amazonaws.com"
    ).access_key_id
    assert not world.aws.allows(target, "s3:PutObject", f"{bucket}/p2/lakegauge-1/file")
    assert not world.aws.allows(target, "s3:GetObject", f"{bucket}/p1/lakegauge-1/file")
    own = made["secrets"]["aws"]["access_key_id"]
    assert not world.aws.allows(own, "s3:DeleteObject", f"{bucket}/p0/other")
    assert not world.aws.allows(own, "s3:ListBucket", bucket, {"s3:prefix": ""})


def orders(sales=SNOWFLAKE, mart=REDSHIFT, **keys):
    cache = {"source": "sales.a.b", "target": "mart.a.b", **keys}
    return {"warehouses": {"sales": sales, "mart": mart}, "caches": {"orders": cache}}


def test_the_bucket_is_private_encrypted_tls_only_and_expiring(world, deploy):  # noqa: F811
    bucket, s3 = deploy(orders()).outputs["bucket"], world.aws.client("s3")
    blocks = s3.get_public_access_block(Bucket=bucket)["PublicAccessBlockConfiguration"]
    assert list(blocks.values()) == [True] * 4
    assert "AES256" in str(s3.get_bucket_encryption(Bucket=bucket)["ServerSideEncryptionConfiguration"])
    [rule] = s3.get_bucket_lifecycle_configuration(Bucket=bucket)["Rules"]
    assert (rule["Status"], rule["Expiration"]) == ("Enabled", {"Days": 3})
    [denial] = json.loads(s3.get_bucket_policy(Bucket=bucket)["Policy"])["Statement"]
    assert (denial["Effect"], denial["Condition"]) == ("Deny", {"Bool": {"aws:SecureTransport": "false"}})


@pytest.mark.parametrize("trust", [None, TRUST["snowflake"] | {"external_id": "another-account"}])
def test_snowflakes_role_trusts_only_the_given_principal_and_external_id(world, deploy, trust):  # noqa: F811
    made = deploy(orders(SNOWFLAKE | {"trust": trust})).outputs
    role = made["steps"]["sales"][0].split("'")[3]
    assert world.aws.client("iam").get_role(RoleName=role.rpartition("/")[2])
    with pytest.raises(AccessDeniedError):
        world.aws.assume(role, snowflake.PRINCIPAL, snowflake.EXTERNAL_ID)


def test_nothing_is_made_where_all_exists(deploy):
    document = orders(
        SNOWFLAKE | {"storage_integration": "OLD"}, REDSHIFT | {"iam_role": "default"}, bucket="old"
    )
    resources = deploy(document, have_keys=["aws"])
    made = resources.outputs
    assert [one.type for one in resources if one.request.custom] == []
    assert made["spec"] == parse_spec(document)
    assert "arn:aws:s3:::old/lakegauge/lakegauge-*" in made["steps"]["mart"][0]


def test_a_given_key_is_told_what_it_needs_in_the_bucket_that_the_stack_makes(world, deploy):  # noqa: F811
    made = deploy(orders(), have_keys=["aws"]).outputs
    (step,) = made["steps"]["aws"]
    key = world.aws.add_user("given", json.loads(step.partition(": ")[2])["Statement"]).access_key_id
    assert world.aws.allows(key, "s3:DeleteObject", f"arn:aws:s3:::{made['bucket']}/lakegauge/lakegauge-1/x")


def test_no_warehouse_shares_its_secrets_name_with_lakegauges_own_key():
    """Or that key would be sent to it, in its statements."""
    document = {"warehouses": {"AWS": REDSHIFT}, "caches": {"c": {"source": "AWS.a.b", "target": "AWS.a.c"}}}
    with pytest.raises(SpecError, match=r"warehouses\.AWS: the secrets of aws are lakegauge's own"):
        parse_spec(document)


def test_a_trust_without_its_principal_is_refused(deploy):
    with pytest.raises(pulumi.RunError, match=r"warehouses\.sales\.trust\.principal"):
        deploy(orders(SNOWFLAKE | {"trust": {"external_id": "id"}}))
