"""Pulumi's engine and the clouds, as far as a program needs them to run."""

import asyncio
import inspect
from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from typing import Any
from zipfile import ZipFile

import pulumi
from pulumi.runtime import mocks, rpc

from lakegauge.spec.warehouses.wallets import DRIVER_FILES
from pulumi_lakegauge.testing.resources import Resource

_ACCOUNT = "123456789012"


class Clouds(mocks.Mocks):
    """Each resource's outputs are its inputs, and a plausible value for what the cloud would add."""

    def __init__(self, earlier: Iterable[Resource] = ()) -> None:
        """`earlier` are the resources of the stack's last update, whose random names are kept."""
        self._stashed = {each.name: each.inputs["input"] for each in earlier if each.kind == "Stash"}

    def new_resource(self, args: mocks.MockResourceArgs) -> tuple[str | None, dict[str, Any]]:
        computed = {
            "output": self._stashed.get(args.name, args.inputs.get("input")),
            "invokeEndpoint": "https://functions.example.com",
            "apiEndpoint": "https://topics.example.com",
            "managementEndpoint": "https://vault.example.com",
            "arn": f"arn:aws:iam::{_ACCOUNT}:role/{args.name}",
            "secret": f"secret of {args.name}",
            "currentVersionNumber": "1",
            "locationUri": "s3://lake/database",
            "content": _wallet() if args.typ.endswith(":AutonomousDatabaseWallet") else None,
        }
        return f"ocid1.{args.name}", computed | args.inputs

    def call(self, args: mocks.MockCallArgs) -> Any:
        return {
            "accountId": _ACCOUNT,
            "arn": f"arn:aws:iam::{_ACCOUNT}:root",
            "namespace": "examplens",
            "apiEndpoint": "https://old.example.com",
            "storageDescriptors": [{"location": "s3://lake/table"}],
            "regionSubscriptions": [
                {"regionName": "eu-milan-1", "isHomeRegion": False},
                {"regionName": "uk-london-1", "isHomeRegion": True},
            ],
        }


class RecordingMonitor(mocks.MockMonitor):
    """Records each resource. Unlike Pulumi's own mock, it runs `transforms`, as the engine would."""

    def __init__(self, clouds: Clouds, loop: asyncio.AbstractEventLoop) -> None:
        super().__init__(clouds)
        self.registered: list[Resource] = []
        self._loop = loop
        self._transforms: dict[str, list[Any]] = {}

    def make_urn(self, parent: str, type_: str, name: str) -> str:
        """With the types of all its parents, as the engine makes it."""
        above = parent.split("::")[2:3] if "pulumi:pulumi:Stack" not in parent else []
        return f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::{'$'.join([*above, type_])}::{name}"

    def RegisterResource(self, request: Any) -> Any:  # noqa: N802
        urn = self.make_urn(request.parent, request.type, request.name)
        own = mocks._resolve_callbacks(request.transforms)
        self._transforms[urn] = [*own, *self._transforms.get(request.parent, ())]
        for transform in (*self._transforms[urn], *self.get_registered_transforms()):
            asyncio.run_coroutine_threadsafe(_apply(transform, request), self._loop).result()
        inputs = rpc.deserialize_properties(request.object)
        secret = frozenset(key for key, value in inputs.items() if _in_clear(value) != value)
        self.registered.append(
            Resource(request.type, request.name, urn, _in_clear(inputs), secret, request.protect, request)
        )
        return super().RegisterResource(request)  # type: ignore[no-untyped-call]


async def _apply(transform: Any, request: Any) -> None:
    options = pulumi.ResourceOptions(protect=request.protect, retain_on_delete=request.retainOnDelete)
    props = rpc.deserialize_properties(request.object)
    result = transform(
        pulumi.ResourceTransformArgs(request.custom, request.type, request.name, props, options)
    )
    if result := await result if inspect.isawaitable(result) else result:
        request.object.CopyFrom(await rpc.serialize_properties(result.props, {}))
        options = result.opts or options
        request.protect, request.retainOnDelete = bool(options.protect), bool(options.retain_on_delete)


def _in_clear(value: Any) -> Any:
    if rpc.is_rpc_secret(value):
        return _in_clear(value["value"])
    if isinstance(value, dict):
        return {key: _in_clear(each) for key, each in value.items()}
    return list(map(_in_clear, value)) if isinstance(value, list) else value


def _wallet() -> str:
    content = BytesIO()
    with ZipFile(content, "w") as archive:
        for name in DRIVER_FILES:
            archive.writestr(name, "placeholder")
    return b64encode(content.getvalue()).decode()
