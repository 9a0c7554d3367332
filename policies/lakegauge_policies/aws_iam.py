"""AWS policies name their actions, resources and principals."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from lakegauge_policies.model import Resource, Stack, listed, rule

_DOCUMENTS = {
    "aws:ecr/repositoryPolicy:RepositoryPolicy": "policy",
    "aws:glue/resourcePolicy:ResourcePolicy": "policy",
    "aws:iam/groupPolicy:GroupPolicy": "policy",
    "aws:iam/policy:Policy": "policy",
    "aws:iam/role:Role": "assumeRolePolicy",
    "aws:iam/rolePolicy:RolePolicy": "policy",
    "aws:iam/userPolicy:UserPolicy": "policy",
    "aws:s3/bucket:Bucket": "policy",
    "aws:s3/bucketPolicy:BucketPolicy": "policy",
    "aws:secretsmanager/secretPolicy:SecretPolicy": "policy",
    "aws:sns/topicPolicy:TopicPolicy": "policy",
    "aws:sqs/queuePolicy:QueuePolicy": "policy",
}
_ATTACHMENTS = [
    "aws:iam/policyAttachment:PolicyAttachment",
    *(f"aws:iam/{kind}PolicyAttachment:{kind.title()}PolicyAttachment" for kind in ("group", "role", "user")),
]
_LAMBDA_PERMISSION = "aws:lambda/permission:Permission"
_BROAD_MANAGED_POLICY = re.compile(
    r"arn:[^:]+:iam::aws:policy/(AdministratorAccess|PowerUserAccess|.*FullAccess.*)"
)
# `*`, every bucket, or everything of a kind, such as `table/*`. All objects of one bucket is no wildcard.
_EVERY_RESOURCE = re.compile(r"\*|arn:[^:]*:(s3:::\*.*|(?!s3:)[^:]*:[^:]*:[^:]*:([\w-]+[/:])?\*.*)")


@rule(
    *_DOCUMENTS,
    *_ATTACHMENTS,
    _LAMBDA_PERMISSION,
    why="A wildcard grants what nobody reviewed, including whatever AWS or the account adds later.",
    fix="List each action, resource and principal.",
)
def aws_grants_have_no_wildcards(resource: Resource, _: Stack) -> Iterator[str]:
    for arn in listed(resource.read("policyArn")) + listed(resource.read("managedPolicyArns")):
        if _BROAD_MANAGED_POLICY.fullmatch(arn):
            yield f"it attaches {arn}"
    if resource.type == _LAMBDA_PERMISSION:
        yield from _wildcards({"Action": resource.read("action"), "Principal": resource.read("principal")})
    documents = [resource.document(_DOCUMENTS[resource.type])] if resource.type in _DOCUMENTS else []
    for inline in listed(resource.read("inlinePolicies")):
        documents.append(Resource(resource.type, resource.name, inline, resource.urn).document("policy"))
    for document in filter(None, documents):
        for statement in listed(document.get("Statement")):
            if statement.get("Effect") == "Allow":
                yield from _wildcards(statement)


def _wildcards(statement: Mapping[str, Any]) -> Iterator[str]:
    for negation in ("NotAction", "NotResource", "NotPrincipal"):
        if negation in statement:
            yield f"it allows by {negation}, which is everything else"
    yield from (
        f"it allows the action {action}" for action in listed(statement.get("Action")) if "*" in action
    )
    for arn in listed(statement.get("Resource")):
        if _EVERY_RESOURCE.fullmatch(arn):
            yield f"it allows the resource {arn}"
    principal = statement.get("Principal")
    if any(
        "*" in listed(kind)
        for kind in (principal.values() if isinstance(principal, Mapping) else [principal])
    ):
        yield "it allows the principal *"
