import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3fs
from botocore.exceptions import ClientError
from pyarrow.fs import S3FileSystem

from lakegauge.cloud.aws import AwsKeys, aws_client
from lakegauge_sandbox.aws import ADMIN, AccessDeniedError, AwsStandIn

ONE_FOLDER = [
    {"Effect": "Allow", "Action": ["s3:GetObject", "s3:PutObject"], "Resource": "arn:aws:s3:::lake/in/*"},
    {"Effect": "Deny", "Action": "s3:PutObject", "Resource": "arn:aws:s3:::lake/in/frozen"},
    {
        "Effect": "Allow",
        "Action": "s3:ListBucket",
        "Resource": "arn:aws:s3:::lake",
        "Condition": {"StringLike": {"s3:prefix": "in/*"}},
    },
]


@pytest.fixture(scope="module")
def aws():
    with AwsStandIn() as aws:
        aws.add_bucket("lake")
        yield aws


def refusal(call, **arguments):
    with pytest.raises(ClientError) as refused:
        call(**arguments)
    return refused.value.response["Error"]["Code"]


def test_the_environment_leads_the_runtimes_client_here(aws, monkeypatch):
    for name, value in aws.environment().items():
        monkeypatch.setenv(name, value)
    aws_client("s3").put_object(Bucket="lake", Key="a b+é=%20", Body=b"x")
    assert aws.client("s3").get_object(Bucket="lake", Key="a b+é=%20")["Body"].read() == b"x"


def test_arrow_and_s3fs_read_each_others_files(aws):
    table = pa.table({"n": [1, 2]})
    key, secret = ADMIN.access_key_id, ADMIN.secret_access_key
    arrow = S3FileSystem(endpoint_override=aws.url, region="us-east-1", access_key=key, secret_key=secret)
    pq.write_table(table, "lake/day=1/part 1.parquet", filesystem=arrow)
    files = s3fs.S3FileSystem(endpoint_url=aws.url, key=key, secret=secret)
    (found,) = files.glob("lake/day=1/*.parquet")
    assert pq.read_table(pa.py_buffer(files.cat(found))) == table


@pytest.mark.parametrize(
    ("service", "call"), [("s3", "list_buckets"), ("glue", "get_databases"), ("iam", "list_users")]
)
def test_an_unknown_key_and_a_wrong_secret_are_refused(aws, service, call):
    def attempt(keys):
        return getattr(aws.client(service, keys=keys), call)

    assert attempt(ADMIN)()["ResponseMetadata"]["HTTPStatusCode"] == 200
    assert refusal(attempt(AwsKeys("UNKNOWN", "secret"))) == "InvalidAccessKeyId"
    assert refusal(attempt(AwsKeys(ADMIN.access_key_id, "wrong"))) == "SignatureDoesNotMatch"


def test_a_user_may_do_only_what_the_policy_says(aws):
    s3 = aws.client("s3", keys=aws.add_user("narrow", ONE_FOLDER))
    s3.put_object(Bucket="lake", Key="in/file", Body=b"")
    assert s3.list_objects_v2(Bucket="lake", Prefix="in/")["KeyCount"] == 1
    assert refusal(s3.put_object, Bucket="lake", Key="out/file") == "AccessDenied"
    assert refusal(s3.put_object, Bucket="lake", Key="in/frozen") == "AccessDenied"
    assert refusal(s3.list_objects_v2, Bucket="lake") == "AccessDenied"
    assert (
        refusal(s3.delete_objects, Bucket="lake", Delete={"Objects": [{"Key": "in/file"}]}) == "AccessDenied"
    )


def test_a_deleted_key_is_no_longer_real(aws):
    keys = aws.add_user("leaver", ONE_FOLDER)
    assert aws.is_real(keys.access_key_id, keys.secret_access_key)
    assert not aws.is_real(keys.access_key_id, "wrong")
    aws.client("iam").delete_access_key(UserName="leaver", AccessKeyId=keys.access_key_id)
    assert not aws.is_real(keys.access_key_id, keys.secret_access_key)


def test_a_role_is_assumed_only_by_whom_it_trusts(aws):
    trust = {
        "Effect": "Allow",
        "Action": "sts:AssumeRole",
        "Principal": {"Service": "redshift.amazonaws.com"},
        "Condition": {"StringEquals": {"sts:ExternalId": "mart"}},
    }
    role = aws.add_role("unloader", [trust], ONE_FOLDER)
    s3 = aws.client("s3", keys=aws.assume(role, "redshift.amazonaws.com", "mart"))
    s3.put_object(Bucket="lake", Key="in/by-role", Body=b"")
    assert refusal(s3.put_object, Bucket="lake", Key="by-role") == "AccessDenied"
    for principal, external_id in [("redshift.amazonaws.com", "other"), ("glue.amazonaws.com", "mart")]:
        with pytest.raises(AccessDeniedError):
            aws.assume(role, principal, external_id)
