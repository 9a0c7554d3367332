"""What every component shares: its type token, its children's options, and their names in the cloud."""

import hashlib
import re
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import pulumi
from pulumi import Input, Output, ResourceOptions

from lakegauge.errors import LakegaugeError

Tags = Mapping[str, str]

_MAX_NAME_LENGTH = 63  # an S3 bucket's, the shortest limit among the things that are named here
_MAX_PREFIX_LENGTH = 44  # of the component's and the stack's names, to leave room for a label
_SUFFIX_LENGTH = 6


class Component(pulumi.ComponentResource):
    def __init__(self, name: str, opts: ResourceOptions | None) -> None:
        super().__init__(f"lakegauge:index:{type(self).__name__}", name, None, opts)
        self.logical_name = name

    def child_options(self, **options: Any) -> ResourceOptions:
        return ResourceOptions(parent=self, **options)

    def cloud_name(self, label: str = "", salt: Input[str] = "") -> Output[str]:
        """A name with a random suffix, so that no other deployment has it. Call it once per label.

        The name is kept in the stack's state, so it is known at the first preview, and survives a rename
        of the stack. Pass as `salt` any input that replaces the resource, which then gets a new name.
        """
        prefix = f"{self.logical_name}-{pulumi.get_stack()}"[:_MAX_PREFIX_LENGTH]
        stem = re.sub(r"[^a-z0-9]+", "-", f"{prefix}-{label}".lower())
        stem = stem[: _MAX_NAME_LENGTH - _SUFFIX_LENGTH - 1].strip("-")
        stash = pulumi.Stash(
            "-".join(filter(None, [self.logical_name, label, "name"])),
            input=f"{stem}-{secrets.token_hex(_SUFFIX_LENGTH // 2)}",
            opts=self.child_options(ignore_changes=["input"], protect=False),
        )
        return Output.all(stash.output, salt).apply(
            lambda parts: parts[0][:-_SUFFIX_LENGTH] + digest("".join(parts))[:_SUFFIX_LENGTH]
        )


def name_pattern(cloud_name: str) -> str:
    """A pattern that matches the name with any suffix, for IAM that is written before the stack exists."""
    return f"{cloud_name[:-_SUFFIX_LENGTH]}*"


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turn lakegauge's errors into RunError, the one error that Pulumi prints without a traceback."""
    try:
        yield
    except LakegaugeError as error:
        raise pulumi.RunError(str(error)) from None
