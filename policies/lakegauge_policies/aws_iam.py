"""AWS policies name their actions, resources and principals."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from lakegauge_policies.model import Resource, Stack, known_items, rule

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
    "aws:s3/bucketV2:BucketV2": "policy",
    "aws:secretsmanager/secret:Secret": "policy",
    "aws:secretsmanager/secretPolicy:SecretPolicy": "policy",
    "aws:sns/topic:Topic": "policy",
    "aws:sns/topicPolicy:TopicPolicy": "policy",
    "aws:sqs/queue:Queue": "policy",
    "aws:sqs/queuePolicy:QueuePolicy": "policy",
}
_ATTACHMENTS = [
    "aws:iam/policyAttachment:PolicyAttachment",
    *(
        f"aws:iam/{holder}Policy{kind}:{holder.title()}Policy{kind}"
        for holder in ("group", "role", "user")
        for kind in ("Attachment", "AttachmentsExclusive")
    ),
]
_LAMBDA_PERMISSION = "aws:lambda/permission:Permission"
_BROAD_MANAGED_POLICY = re.compile(r"arn:[^:]+:iam::aws:policy/.*(Administrator|PowerUser|FullAccess).*")
_WILDCARD = re.compile(r"[*?]")


@rule(
    *_DOCUMENTS,
    *_ATTACHMENTS,
    _LAMBDA_PERMISSION,
    why="A wildcard grants what nobody reviewed, including whatever AWS or the account adds later.",
    fix="List each action, resource and principal.",
)
def aws_grants_have_no_wildcards(resource: Resource, _: Stack) -> Iterator[str]:
    for key in ("policyArn", "policyArns", "managedPolicyArns"):
        for arn in filter(_BROAD_MANAGED_POLICY.fullmatch, known_items(resource.read(key))):
            yield f"it attaches {arn}"
    if resource.type == _LAMBDA_PERMISSION:
        yield from _wildcards({"Action": resource.read("action"), "Principal": resource.read("principal")})
    documents = [resource.document(_DOCUMENTS[resource.type])] if resource.type in _DOCUMENTS else []
    for inline in known_items(resource.read("inlinePolicies")):
        documents.append(Resource(resource.type, resource.name, inline, resource.urn).document("policy"))
    for document in filter(None, documents):
        for statement in known_items(document.get("Statement")):
            if statement.get("Effect") == "Allow":
                yield from _wildcards(statement)


def _wildcards(statement: Mapping[str, Any]) -> Iterator[str]:
    for negation in ("NotAction", "NotResource", "NotPrincipal"):
        if negation in statement:
            yield f"it allows by {negation}, which is everything else"
    for action in filter(_WILDCARD.search, known_items(statement.get("Action"))):
        yield f"it allows the action {action}"
    for arn in filter(_is_every_resource, known_items(statement.get("Resource"))):
        yield f"it allows the resource {arn}"
    principal = statement.get("Principal")
    principals = principal.values() if isinstance(principal, Mapping) else [principal]
    if any("*" in known_items(some) for some in principals):
        yield "it allows the principal *"


def _is_every_resource(arn: str) -> bool:
    """Whether a wildcard comes before any of a resource's name: `table/*` does, and `table/sales/*` not."""
    if not _WILDCARD.search(arn):
        return False
    parts = arn.split(":", 5)  # arn:PARTITION:SERVICE:REGION:ACCOUNT:RESOURCE
    if len(parts) < 6 or _WILDCARD.search(parts[2]):
        return True
    service, resource = parts[2], parts[5]
    # These services name a resource with no type before it.
    type_pattern = "" if service in ("s3", "sns", "sqs") else r"[\w-]*[/:]?"
    return bool(re.match(rf"{type_pattern}[*?]", resource))
