"""The stack with a cache and a Glue lake, deployed by the real CLI. The tests share it, and run in order."""

import json
import shutil
from pathlib import Path

import boto3
import oracledb
import pyarrow as pa
import pytest

from lakegauge_sandbox.dcat.example import REGION, put_table
from tests.sandbox.projects import running_sandbox

LAKE = "GLUE$TPCDS_PARQ_TPCDS_ORACLE_PARQ"

pytestmark = pytest.mark.skipif(
    not (shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))),
    reason="the Redshift stand-in needs PostgreSQL",
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    with running_sandbox(tmp_path_factory.mktemp("feeds")) as project:
        calls = deploy(project, "--policy-pack", "policies")
        assert {call["status"] for call in calls} == {200}, calls
        yield project


def deploy(project, *options):
    project.pulumi("up", "--yes", "--skip-preview", "--stack", "feeds", *options)
    return project.clouds.settle()


def history(project, dataset):
    done = project.sandbox("exec", "--stack", "feeds", "--", "lakegauge", "history", dataset, "--json")
    return [(each["status"], each["rows"]) for each in json.loads(done.stdout)]


def test_deploying_is_enough_for_an_analyst_to_query_the_lake(project):
    query = f"SELECT s_state FROM {LAKE}.STORE ORDER BY s_store_sk"

    assert project.query(query, "ANALYST") == [("TN",), ("SD",), ("TN",)]


def test_the_lakes_dataset_is_checked_and_published(project):
    shown = project.catalog()["Glue/parq/store"]

    assert (shown["feeds/Data Refresh"], shown["feeds/Data Quality"]) == ("Last Update Available", "Passed")
    assert history(project, "stores") == [("passed", 3)]


def test_the_sweep_fills_the_cache_and_publishes_its_dataset(project):
    project.sandbox("tick")

    shown = project.catalog()["Mart/cache/orders"]
    assert (shown["feeds/Data Refresh"], shown["feeds/Data Quality"]) == ("Last Update Available", "Passed")
    assert history(project, "orders") == [("passed", 997)]


class Administrator:
    """Of the sandbox's AWS account, from outside the daemon."""

    def __init__(self, project):
        self._given = project.clouds.provide("feeds")

    def client(self, service, region=REGION):
        return boto3.client(
            service,
            region,
            endpoint_url=self._given["AWS_ENDPOINT_URL"],
            aws_access_key_id=self._given["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self._given["AWS_SECRET_ACCESS_KEY"],
        )


def test_a_rotated_key_is_tried_until_it_works_and_then_glues_changes_show(project):
    aws = Administrator(project)
    iam = aws.client("iam")
    [user] = [each["UserName"] for each in iam.list_users()["Users"] if "glue" in each["UserName"]]
    [old] = iam.list_access_keys(UserName=user)["AccessKeyMetadata"]
    put_table(aws, "store", pa.table({"s_store_sk": [1], "s_state": ["TN"], "s_floor": [2**53 + 1]}))
    put_table(aws, "web_sales", pa.table({"n": [7]}))
    aws.client("glue").delete_table(DatabaseName="parq", Name="item")
    stack = project.root / "stacks/Pulumi.feeds.yaml"
    stack.write_text(stack.read_text().replace("[store, item]}", '["*"]}, key_version: 2'))
    # Stands for the minutes in which AWS does not yet honour a new key.
    not_yet = {"UserName": user, "PolicyName": "not-yet"}
    denial = {"Version": "2012-10-17", "Statement": [{"Effect": "Deny", "Action": "*", "Resource": "*"}]}
    iam.put_user_policy(**not_yet, PolicyDocument=json.dumps(denial))

    deploy(project)

    [new] = iam.list_access_keys(UserName=user)["AccessKeyMetadata"]
    assert new["AccessKeyId"] != old["AccessKeyId"]
    shown = project.catalog()["Glue/parq/store"]
    assert shown["feeds/Data Refresh"] == "Last Update Not Available"
    assert "may not read Glue" in shown["feeds/Data Quality Detail"]

    iam.delete_user_policy(**not_yet)
    project.sandbox("tick")

    assert project.query(f"SELECT s_floor FROM {LAKE}.STORE", "ANALYST") == [(2**53 + 1,)]
    assert project.query(f"SELECT n FROM {LAKE}.WEB_SALES", "ANALYST") == [(7,)]
    with pytest.raises(oracledb.DatabaseError, match="ORA-00942"):
        project.query(f"SELECT * FROM {LAKE}.ITEM")
    assert history(project, "stores") == [("passed", 3), ("warning", 1)]
    assert "S_FLOOR" in project.catalog()["Glue/parq/store"]["feeds/Data Quality Detail"]
