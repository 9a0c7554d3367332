"""What Pulumi's oci provider does, carried out in the example tenancy."""

from collections.abc import Collection

from pydantic import ValidationError

from lakegauge_sandbox.oci.applications import Application, Function, InvokeFunction
from lakegauge_sandbox.oci.buckets import Bucket, LifecyclePolicy, StorageObject
from lakegauge_sandbox.oci.events import Rule
from lakegauge_sandbox.oci.iam import ADMINISTRATOR, DynamicGroup, IdentityResource, Policy
from lakegauge_sandbox.oci.monitoring import Alarm, Log, LogGroup
from lakegauge_sandbox.oci.notifications import Subscription, Topic
from lakegauge_sandbox.oci.protocol import Json, ServiceError, invalid, parsed
from lakegauge_sandbox.oci.scheduler import Schedule
from lakegauge_sandbox.oci.standin import OciStandIn
from lakegauge_sandbox.oci.tenancy import NAMESPACE, REGION, Resource
from lakegauge_sandbox.oci.vault import Key, Secret, Vault
from lakegauge_sandbox.oci.wallets import Wallet

RESOURCES: list[type[Resource]] = [
    *(Alarm, Log, LogGroup, Subscription, Topic),
    *(Application, Function, InvokeFunction, Rule, Schedule),
    *(Bucket, LifecyclePolicy, StorageObject),
    *(DynamicGroup, Policy),
    *(Key, Secret, Vault, Wallet),
]


class OciProvider:
    def __init__(self, oci: OciStandIn) -> None:
        self._oci = oci
        self._region = REGION

    def configure(self, config: Json) -> None:
        self._region = config.get("region", REGION)

    def check(self, token: str, inputs: Json) -> None:
        """Only unknown keys are refused here: values may be unknown until the update."""
        try:
            _kind(token).model_validate(inputs)
        except ValidationError as error:
            unknown = [fault["loc"] for fault in error.errors() if fault["type"] == "extra_forbidden"]
            if unknown:
                paths = ", ".join(".".join(map(str, path)) for path in unknown)
                raise invalid(f"The sandbox does not know these inputs: {paths}.") from None

    def name_key(self, token: str) -> str | None:
        return "name" if "name" in _kind(token).model_fields else None

    def replaced_by(self, token: str) -> Collection[str]:
        return _kind(token).replaced_by

    def create(self, token: str, inputs: Json) -> tuple[str, Json]:
        resource = self._resource(token, inputs)
        created = self._oci.tenancy.put(resource)
        if isinstance(resource, InvokeFunction):
            body = resource.invoke_function_body.encode()
            self._oci.functions.start(ADMINISTRATOR, resource.function_id, body, detached=True)
        return created

    def read(self, token: str, id: str, state: Json) -> Json:
        """Only Pulumi changes these resources, so one that exists is as it was left."""
        self._oci.tenancy.get(_kind(token), id)
        return {}

    def update(self, token: str, id: str, inputs: Json) -> Json:
        return self._oci.tenancy.put(self._resource(token, inputs), id)[1]

    def delete(self, token: str, id: str, state: Json) -> None:
        self._oci.tenancy.remove(id)

    def invoke(self, token: str, arguments: Json) -> Json:
        match token:
            case "oci:ObjectStorage/getNamespace:getNamespace":
                return {"namespace": NAMESPACE}
            case "oci:Identity/getRegionSubscriptions:getRegionSubscriptions":
                return {"regionSubscriptions": [{"regionName": REGION, "isHomeRegion": True}]}
            case "oci:Ons/getNotificationTopic:getNotificationTopic":
                return {"apiEndpoint": self._oci.endpoint}
        raise invalid(f"The sandbox does not serve {token}.")

    def _resource(self, token: str, inputs: Json) -> Resource:
        resource = parsed(_kind(token), inputs)
        if isinstance(resource, IdentityResource) and self._region != REGION:
            raise ServiceError(403, "NotAllowed", f"IAM is written in the home region, which is {REGION}.")
        return resource


def _kind(token: str) -> type[Resource]:
    for kind in RESOURCES:
        if kind.token == token:
            return kind
    raise invalid(f"The sandbox does not serve {token}.")
