import json

import pytest

from lakegauge_policies import RULES
from lakegauge_policies.model import SECRET, UNKNOWN, Resource

BY_NAME = {rule.name: rule for rule in RULES}
OCI_BUCKET, S3_BUCKET = "oci:ObjectStorage/bucket:Bucket", "aws:s3/bucket:Bucket"
FUNCTION, LAMBDA = "oci:Functions/function:Function", "aws:lambda/function:Function"
HERE = "in compartment id ocid1.compartment.oc1..a"
ANYONE = f"Allow any-user to read objects {HERE}"
EVERYONE = "http://acs.amazonaws.com/groups/global/AllUsers"
CREATED = "com.oraclecloud.objectstorage.createobject"


def resource(kind, props=None, *, name="it", stack="dev", protected=False, **built_from):
    sources = {key: [source.urn] for key, source in built_from.items()}
    props = dict.fromkeys(sources, UNKNOWN) | (props or {})
    return Resource(kind, name, props, f"urn:pulumi:{stack}::p::{kind}::{name}", protected, sources)


def faults(rule, subject, *others):
    return list(BY_NAME[rule].faults(subject, [subject, *others]))


def s3(part, bucket, **props):
    return resource(f"aws:s3/bucket{part}:Bucket{part}", props, bucket=bucket)


def document(**statement):
    return json.dumps({"Version": "2012-10-17", "Statement": [statement]})


@pytest.mark.parametrize(
    ("kind", "props", "expected"),
    [
        (OCI_BUCKET, {}, []),
        (OCI_BUCKET, {"accessType": "NoPublicAccess"}, []),
        (OCI_BUCKET, {"accessType": "ObjectRead"}, ["its access type is ObjectRead"]),
        (OCI_BUCKET, {"accessType": SECRET}, ["accessType is a secret, so it cannot be checked"]),
        (S3_BUCKET, {"acl": "private"}, []),
        ("aws:s3/bucketAcl:BucketAcl", {"acl": "public-read"}, ["its ACL is public-read"]),
        (S3_BUCKET, {"grants": [{"uri": EVERYONE}, {"id": "owner"}]}, ["its ACL has a grant to AllUsers"]),
        (
            "aws:s3/bucketAcl:BucketAcl",
            {"accessControlPolicy": {"grants": [{"grantee": UNKNOWN}, {"grantee": {"uri": EVERYONE}}]}},
            ["its ACL has a grant to AllUsers"],
        ),
    ],
)
def test_buckets_are_private(kind, props, expected):
    assert faults("buckets-are-private", resource(kind, props)) == expected


def test_a_public_access_block_must_be_whole_and_on_this_bucket():
    bucket, other = resource(S3_BUCKET), resource(S3_BUCKET, name="other")
    on = dict.fromkeys(
        ["blockPublicAcls", "blockPublicPolicy", "ignorePublicAcls", "restrictPublicBuckets"], True
    )
    rule = "buckets-block-public-access"
    assert faults(rule, bucket, s3("PublicAccessBlock", bucket, **on)) == []
    assert faults(rule, bucket, s3("PublicAccessBlock", other, **on)) == ["it has no public access block"]
    assert faults(rule, bucket, s3("PublicAccessBlock", bucket, **on | {"blockPublicPolicy": False})) == [
        "its public access block leaves blockPublicPolicy off"
    ]


def test_encryption_may_name_its_bucket_instead_of_depending_on_it():
    bucket = resource(S3_BUCKET, {"bucket": "logs"})
    kind = "aws:s3/bucketServerSideEncryptionConfiguration:BucketServerSideEncryptionConfiguration"
    rules = [{"applyServerSideEncryptionByDefault": {"sseAlgorithm": "AES256"}}]
    assert faults("buckets-are-encrypted", bucket, resource(kind, {"bucket": "logs", "rules": rules})) == []
    assert faults("buckets-are-encrypted", bucket, resource(kind, {"bucket": "else", "rules": rules})) == [
        "it declares no encryption"
    ]


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        ({}, True),
        ({"Condition": {"Bool": {"aws:SecureTransport": False}}}, True),
        ({"Condition": {"Bool": {"aws:SecureTransport": "true"}}}, False),
        ({"Condition": {"Bool": {"aws:SecureTransport": False, "aws:PrincipalIsAWSService": False}}}, True),
        (
            {"Condition": {"Bool": {"aws:SecureTransport": False}, "IpAddress": {"aws:SourceIp": "::1"}}},
            False,
        ),
        ({"Effect": "Allow"}, False),
        ({"Action": "s3:PutObject"}, False),
        ({"Resource": "arn:aws:s3:::b/some/*"}, False),
        ({"Principal": {"AWS": "arn:aws:iam::1:root"}}, False),
    ],
)
def test_tls_is_demanded_of_everyone_for_everything(change, passes):
    denial = {
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:*",
        "Resource": ["arn:aws:s3:::b", "arn:aws:s3:::b/*"],
        "Condition": {"Bool": {"aws:SecureTransport": "false"}},
    }
    bucket = resource(S3_BUCKET)
    found = faults("buckets-demand-tls", bucket, s3("Policy", bucket, policy=document(**denial | change)))
    assert found == ([] if passes else ["it accepts requests without TLS"])


def test_a_first_preview_needs_the_tls_policy_to_exist_though_it_cannot_read_it():
    bucket = resource(S3_BUCKET)
    assert faults("buckets-demand-tls", bucket, s3("Policy", bucket, policy=UNKNOWN)) == []
    assert faults("buckets-demand-tls", bucket) == ["it accepts requests without TLS"]


def test_only_staging_must_expire():
    by_name, by_tag = (
        resource(S3_BUCKET, name="cache-staging"),
        resource(OCI_BUCKET, {"freeformTags": {"Purpose": "staging"}}),
    )
    never = ["nothing in this staging bucket expires"]

    def in_s3(**lifecycle):
        return faults("staging-expires", by_name, s3("LifecycleConfiguration", by_name, rules=[lifecycle]))

    def in_oci(**lifecycle):
        kind = "oci:ObjectStorage/objectLifecyclePolicy:ObjectLifecyclePolicy"
        return faults("staging-expires", by_tag, resource(kind, {"rules": [lifecycle]}, bucket=by_tag))

    assert faults("staging-expires", resource(S3_BUCKET)) == []
    assert in_s3(status="Enabled", expiration={"days": 2}) == in_oci(isEnabled=True, action="DELETE") == []
    assert in_s3(status="Disabled", expiration={"days": 2}) == in_s3(status="Enabled") == never
    assert in_oci(isEnabled=True, action="ARCHIVE") == in_oci(isEnabled=False, action="DELETE") == never


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        ({}, None),
        ({"Resource": "arn:aws:glue:us-west-2:1:table/parq/*"}, None),
        ({"Effect": "Deny", "Action": "*"}, None),
        ({"Action": ["s3:GetObject", "s3:Put*"]}, "it allows the action s3:Put*"),
        ({"Action": "s3:???Object"}, "it allows the action s3:???Object"),
        ({"Resource": "arn:aws:logs:*:*:log-group:app:*"}, None),
        ({"Resource": "arn:aws:sqs:us-west-2:1:orders-*"}, None),
        *(
            ({"Resource": arn}, f"it allows the resource {arn}")
            for arn in (
                "*",
                "arn:*",
                "arn:aws:s3:*",
                "arn:aws:s3:*:*:*",
                "arn:aws:s3:::?*",
                "arn:aws:iam::1:role*",
            )
        ),
        ({"Resource": "arn:aws:s3:::*/x"}, "it allows the resource arn:aws:s3:::*/x"),
        (
            {"Resource": "arn:aws:glue:us-west-2:1:table/*"},
            "it allows the resource arn:aws:glue:us-west-2:1:table/*",
        ),
        ({"Principal": "*"}, "it allows the principal *"),
        ({"Principal": {"AWS": ["*"]}}, "it allows the principal *"),
        ({"NotAction": "iam:CreateUser"}, "it allows by NotAction, which is everything else"),
    ],
)
def test_aws_grants_have_no_wildcards(change, fault):
    text = document(**{"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::b/*"} | change)
    for holder in [
        resource("aws:iam/userPolicy:UserPolicy", {"policy": text}),
        resource("aws:iam/role:Role", {"assumeRolePolicy": text}),
        resource("aws:iam/role:Role", {"inlinePolicies": [{"policy": text}]}),
        resource("aws:sqs/queuePolicy:QueuePolicy", {"policy": text}),
        resource("aws:sqs/queue:Queue", {"policy": text}),
        resource("aws:sns/topic:Topic", {"policy": text}),
        resource(S3_BUCKET, {"policy": text}),
    ]:
        assert faults("aws-grants-have-no-wildcards", holder) == ([fault] if fault else [])


@pytest.mark.parametrize(
    ("principal", "expected"), [("s3.amazonaws.com", []), (UNKNOWN, []), ("*", ["it allows the principal *"])]
)
def test_a_lambda_names_who_may_call_it(principal, expected):
    props = {"action": "lambda:InvokeFunction", "principal": principal}
    assert (
        faults("aws-grants-have-no-wildcards", resource("aws:lambda/permission:Permission", props))
        == expected
    )


@pytest.mark.parametrize(
    "name", ["AmazonS3FullAccess", "AdministratorAccess-Amplify", "job-function/SystemAdministrator"]
)
def test_a_broad_managed_policy_is_refused_however_it_is_attached(name):
    arn = f"arn:aws:iam::aws:policy/{name}"
    for holder in [
        resource("aws:iam/rolePolicyAttachment:RolePolicyAttachment", {"policyArn": arn}),
        resource(
            "aws:iam/userPolicyAttachmentsExclusive:UserPolicyAttachmentsExclusive", {"policyArns": [arn]}
        ),
        resource("aws:iam/role:Role", {"managedPolicyArns": [arn]}),
    ]:
        assert faults("aws-grants-have-no-wildcards", holder) == [f"it attaches {arn}"]


def test_a_secret_in_a_list_and_a_broken_document_are_refused():
    for rule, kind, key in [
        ("aws-grants-have-no-wildcards", "aws:iam/role:Role", "managedPolicyArns"),
        ("oci-grants-are-bound", "oci:Identity/policy:Policy", "statements"),
    ]:
        assert faults(rule, resource(kind, {key: [SECRET]})) == [
            f"{key} is a secret, so it cannot be checked"
        ]
    assert faults("aws-grants-have-no-wildcards", resource("aws:iam/policy:Policy", {"policy": "{"})) == [
        "policy is not a JSON object, so it cannot be checked"
    ]


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        (f"Allow group Readers to read objects {HERE}", None),
        (f"{ANYONE} where request.principal.id='a'", None),
        (
            f"{ANYONE} where ALL {{request.principal.id = 'a', any {{x='1', y='2'}}}}",
            None,
        ),
        (
            f"{ANYONE} where any {{request.principal.id='a', request.principal.id='b'}}",
            None,
        ),
        ("Define tenancy Other as ocid1.tenancy.oc1..b", None),
        (f"allow group A to MANAGE All-Resources {HERE}", "it grants all-resources"),
        ("Allow group A to read objects in Tenancy", "it covers the whole tenancy"),
        (
            "Allow group A to read objects in compartment id ocid1.tenancy.oc1..a",
            "it covers the whole tenancy",
        ),
        (ANYONE, "it does not say which any-user"),
        (
            f"Allow any-group to read objects {HERE} where target.bucket.name='b'",
            "it does not say which any-group",
        ),
        (
            f"{ANYONE} where request.principal.type='fnapp'",
            "it does not say which any-user",
        ),
        (
            f"{ANYONE} where request.principal.id != 'a'",
            "it does not say which any-user",
        ),
        (
            f"{ANYONE} where request.principal.id = /*/",
            "it does not say which any-user",
        ),
        (
            f"{ANYONE} where any {{request.principal.id='a', x='1'}}",
            "it does not say which any-user",
        ),
        *(
            (f"{ANYONE} where any {{request.principal.id='a', {other}}}", "it does not say which any-user")
            for other in (
                "request.utc-timestamp after '2020-01-01Z'",
                "x in ('1', '2')",
                "request.user.id='*'",
            )
        ),
        (f"{ANYONE} where all {{x in ('1', '}}'), Request.Principal.Id='a'}} ", None),
        ("Let everyone in", "this is no statement that can be checked"),
    ],
)
def test_oci_statements_are_read_even_beside_unknown_ones(statement, fault):
    policy = resource("oci:Identity/policy:Policy", {"statements": [UNKNOWN, statement]})
    assert faults("oci-grants-are-bound", policy) == ([f"{fault}: {statement}"] if fault else [])


@pytest.mark.parametrize(
    ("matching", "passes"),
    [
        (UNKNOWN, True),
        ("resource.id = 'ocid1.fnfunc.oc1..a'", True),
        ("ANY {instance.id = 'a', instance.id = 'b'}", True),
        ("ALL {resource.type = 'fnfunc', resource.compartment.id = 'c'}", False),
        ("ANY {resource.id = 'a', resource.type = 'fnfunc'}", False),
        ("ANY {instance.id = 'a', tag.team.ops.value}", False),
    ],
)
def test_dynamic_groups_are_bound(matching, passes):
    group = resource("oci:Identity/dynamicGroup:DynamicGroup", {"matchingRule": matching})
    assert bool(faults("dynamic-groups-are-bound", group)) != passes


@pytest.mark.parametrize(
    ("key", "value", "passes"),
    [
        ("SPEC", "oci://bucket@namespace/manifest.json", True),
        ("SPEC", UNKNOWN, True),
        ("PASSWORD_SECRET_NAME", "db-password", True),
        ("DB_SECRET", "ocid1.vaultsecret.oc1..a", True),
        ("DB_PASSWORD", "hunter2", False),
        ("ANYTHING", SECRET, False),
        ("DSN", "postgres://me:hunter2@db/x", False),
        ("DSN", "Server=db;Uid=me;Pwd=hunter2", False),
        ("DB_URL", "jdbc:postgresql://db/x?user=me&password=hunter2", False),
        ("CACHE_URL", "redis://:hunter2@cache", False),
        ("DB_PASS", "hunter2", False),
        ("BYPASS", "yes", True),
        ("PEM", "-----BEGIN RSA PRIVATE KEY-----", False),
    ],
)
def test_function_config_holds_no_secret_and_the_message_does_not_either(key, value, passes):
    for function in [
        resource(FUNCTION, {"config": {key: value}}),
        resource(LAMBDA, {"environment": {"variables": {key: value}}}),
    ]:
        assert faults("function-config-holds-no-secret", function) == (
            [] if passes else [f"its setting {key} holds a secret"]
        )


def test_a_log_must_be_enabled_and_of_the_functions_own_application():
    own, other = (resource("oci:Functions/application:Application", name=name) for name in ("own", "other"))
    function = resource(FUNCTION, applicationId=own)

    def with_log(application, **props):
        return faults(
            "functions-are-logged",
            function,
            own,
            other,
            resource("oci:Logging/log:Log", props, configuration=application),
        )

    assert with_log(own) == []
    assert with_log(other) == with_log(own, isEnabled=False) == ["its application has no enabled log"]


def test_an_alarm_must_be_enabled_and_watch_this_functions_errors():
    function = resource(FUNCTION, {"id": "f1"})

    def with_alarm(query, enabled=True):
        props = {"namespace": "oci_faas", "isEnabled": enabled, "query": query}
        return faults(
            "functions-have-a-failure-alarm", function, resource("oci:Monitoring/alarm:Alarm", props)
        )

    errors = 'FunctionResponseCount[1m]{resourceId = "f1", responseType = "Error"}.sum() > 0'
    assert with_alarm(errors) == []
    assert with_alarm(errors, enabled=False)
    assert with_alarm(errors.replace("f1", "f2"))
    assert with_alarm(errors.replace("Error", "Throttled"))


def test_at_a_first_preview_an_alarm_is_tied_to_its_function_by_dependency():
    function, other = resource(FUNCTION), resource(FUNCTION, name="other")
    alarm = resource(
        "oci:Monitoring/alarm:Alarm", {"namespace": "oci_faas", "isEnabled": True}, query=function
    )
    assert faults("functions-have-a-failure-alarm", function, alarm) == []
    assert faults("functions-have-a-failure-alarm", other, alarm) == ["no enabled alarm watches its errors"]


def test_a_lambda_needs_an_alarm_on_errors():
    function = resource(LAMBDA)
    for props, passes in [
        ({}, True),
        ({"metricName": "Duration"}, False),
        ({"actionsEnabled": False}, False),
    ]:
        alarm = resource(
            "aws:cloudwatch/metricAlarm:MetricAlarm", {"metricName": "Errors"} | props, dimensions=function
        )
        assert bool(faults("functions-have-a-failure-alarm", function, alarm)) != passes


def event_rule(**condition):
    actions = {"action": [{"actionType": "FAAS", "functionId": UNKNOWN}]}
    return resource("oci:Events/rule:Rule", {"condition": json.dumps(condition), "actions": actions})


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (event_rule(eventType=[CREATED]), []),
        (resource("oci:Events/rule:Rule", {"conditionDetails": {"eventTypes": [CREATED]}}), []),
        (resource("aws:cloudwatch/eventRule:EventRule", {"scheduleExpression": "rate(1 hour)"}), []),
        (event_rule(), ["it names no event type"]),
        (event_rule(eventType="com.oraclecloud.*"), ["its event type com.oraclecloud.* is a pattern"]),
        (
            resource("aws:cloudwatch/eventRule:EventRule", {"eventPattern": '{"source": ["aws.s3"]}'}),
            ["it names no event type"],
        ),
        (
            resource(
                "aws:cloudwatch/eventRule:EventRule",
                {"scheduleExpression": "rate(1 hour)", "eventPattern": '{"detail-type": [{"prefix": ""}]}'},
            ),
            ["its event type {'prefix': ''} is a pattern"],
        ),
    ],
)
def test_event_rules_filter_by_type(subject, expected):
    assert faults("event-rules-filter-by-type", subject) == expected


def test_event_rules_cannot_loop():
    writes = f"Allow dynamic-group g to manage objects {HERE} where target.bucket.name='data'"
    policy = resource("oci:Identity/policy:Policy", {"statements": [UNKNOWN, writes]})

    def loops(**condition):
        return faults("event-rules-cannot-loop", event_rule(**condition), policy)

    on_data = ["it calls a function on changes in data, which this stack may write"]
    assert loops(eventType=[CREATED], data={"additionalDetails": {"bucketName": ["landing"]}}) == []
    assert loops(eventType=[CREATED], data={"additionalDetails": {"bucketName": ["da*"]}}) == on_data
    assert loops(eventType=[CREATED]) == on_data
    assert loops(eventType="com.oraclecloud.datacatalog.object.customproperty.update") == [
        "it calls a function when a catalog property changes"
    ]


@pytest.mark.parametrize(
    ("access", "condition"),
    [
        ("manage objects", "any {target.bucket.name='data', request.permission='OBJECT_CREATE'}"),
        ("manage objects", "any {target.bucket.name='data', target.bucket.name=/land*/}"),
        ("{OBJECT_READ, OBJECT_CREATE}", "target.bucket.name='landing'"),
    ],
)
def test_a_loop_is_seen_however_the_grant_to_write_is_worded(access, condition):
    writes = f"Allow dynamic-group g to {access} {HERE} where {condition}"
    policy = resource("oci:Identity/policy:Policy", {"statements": [writes]})
    on_landing = event_rule(eventType=[CREATED], data={"additionalDetails": {"bucketName": ["landing"]}})
    assert faults("event-rules-cannot-loop", on_landing, policy)


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        (resource(OCI_BUCKET, {"freeformTags": {"Owner": "data", "environment": UNKNOWN}}), []),
        (resource(LAMBDA, {"tagsAll": {"owner": "data", "environment": "dev"}}), []),
        (resource("aws:iam/accessKey:AccessKey"), []),
        (resource("oci:Identity/dynamicGroup:DynamicGroup"), ["it has no owner or environment tag"]),
        (resource(LAMBDA, {"tags": {"owner": "", "environment": "dev"}}), ["it has no owner tag"]),
    ],
)
def test_resources_are_tagged(subject, expected):
    assert faults("resources-are-tagged", subject) == expected


@pytest.mark.parametrize(
    ("subject", "passes"),
    [
        (resource(OCI_BUCKET), True),
        (resource(OCI_BUCKET, stack="prod", protected=True), True),
        (resource(FUNCTION, stack="prod"), True),
        *((resource(OCI_BUCKET, stack=name), False) for name in ("prod-eu", "euProd2", "EU_PRD", "live")),
        *((resource(OCI_BUCKET, stack=name), True) for name in ("pre-prod", "nonprod", "products")),
        (resource("oci:Kms/vault:Vault", stack="prod"), False),
        (resource(S3_BUCKET, {"tags": {"environment": "Production"}}, stack="eu"), False),
        (resource(S3_BUCKET, {"tags": {"environment": "prod"}}, stack="eu-pre"), False),
    ],
)
def test_production_data_is_protected(subject, passes):
    assert bool(faults("production-data-is-protected", subject)) != passes
