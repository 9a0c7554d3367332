"""Object Storage: objects with etags and conditional writes, listings, and events."""

import base64
import hashlib
from collections.abc import Callable

from werkzeug import Response

from lakegauge_sandbox.oci.buckets import Bucket, bucket_named, bucket_not_found
from lakegauge_sandbox.oci.events import envelope
from lakegauge_sandbox.oci.iam import allows
from lakegauge_sandbox.oci.protocol import Call, Json, ServiceError, answer, invalid, parsed, route
from lakegauge_sandbox.oci.tenancy import COMPARTMENT, NAMESPACE, StoredObject, Tenancy

BUCKET = "/n/<namespace>/b/<bucket>"
OBJECT = BUCKET + "/o/<path:name>"


class Storage:
    page_size = 1000

    def __init__(self, tenancy: Tenancy, emit: Callable[[Json], object]) -> None:
        self._tenancy = tenancy
        self._emit = emit

    def add_bucket(self, name: str, *, events: bool = False) -> None:
        inputs = {"compartmentId": COMPARTMENT, "namespace": NAMESPACE, "name": name}
        self._tenancy.put(parsed(Bucket, inputs | {"objectEventsEnabled": events}))

    def put(self, bucket: str, name: str, content: bytes) -> None:
        with self._tenancy.lock:
            self._write(bucket_named(self._tenancy, NAMESPACE, bucket), name, StoredObject(content))

    def contents(self, bucket: str) -> dict[str, bytes]:
        with self._tenancy.lock:
            return {name: stored.content for name, stored in sorted(self._tenancy.objects[bucket].items())}

    @route("GET", "/n", "compartmentId")
    def get_namespace(self, call: Call) -> Response:
        return answer(NAMESPACE)

    @route("HEAD", BUCKET)
    def head_bucket(self, call: Call, namespace: str, bucket: str) -> Response:
        self._open(call, "BUCKET_INSPECT", namespace, bucket)
        return Response()

    @route("GET", BUCKET + "/o", "prefix start startAfter end limit delimiter fields")
    def list_objects(self, call: Call, namespace: str, bucket: str) -> Response:
        self._open(call, "OBJECT_INSPECT", namespace, bucket)
        query, objects = call.request.args, self._tenancy.objects[bucket]
        prefix = query.get("prefix", "")
        names = sorted(
            name
            for name in objects
            if name.startswith(prefix)
            and name >= query.get("start", "")
            and name > query.get("startAfter", "")
            and ("end" not in query or name < query["end"])
        )
        limit = min(query.get("limit", self.page_size, type=int), self.page_size)
        fields = {"name", *query.get("fields", "").split(",")}
        summaries, prefixes = [], set()
        for name in names[:limit]:
            folder, slash, _ = name.removeprefix(prefix).partition("/")
            if slash and "delimiter" in query:
                prefixes.add(f"{prefix}{folder}/")
            else:
                summaries.append(
                    {key: fact for key, fact in _summary(name, objects[name]).items() if key in fields}
                )
        following = names[limit] if len(names) > limit else None
        return answer({"objects": summaries, "prefixes": sorted(prefixes), "nextStartWith": following})

    @route("HEAD", OBJECT)
    def head_object(self, call: Call, namespace: str, bucket: str, name: str) -> Response:
        return self.get_object(call, namespace, bucket, name)

    @route("GET", OBJECT)
    def get_object(self, call: Call, namespace: str, bucket: str, name: str) -> Response:
        self._open(call, "OBJECT_READ", namespace, bucket, name)
        stored = self._existing(bucket, name)
        _require_match(call, stored)
        if call.request.headers.get("if-none-match") == stored.etag:
            return Response(status=304)
        headers = {
            "etag": stored.etag,
            "version-id": stored.etag,
            "accept-ranges": "bytes",
            "storage-tier": "Standard",
        }
        response = Response(stored.content, headers=headers, content_type=stored.content_type)
        response.last_modified = stored.modified
        if wanted := call.request.range:
            span = wanted.range_for_length(len(stored.content))
            if span is None:
                raise ServiceError(416, "InvalidRange", "The range is outside the object.")
            response.status_code, response.data = 206, stored.content[slice(*span)]
            response.content_range = wanted.make_content_range(len(stored.content))
        return response

    @route("PUT", OBJECT)
    def put_object(self, call: Call, namespace: str, bucket: str, name: str) -> Response:
        before = self._tenancy.objects[bucket].get(name)
        opened = self._open(call, "OBJECT_OVERWRITE" if before else "OBJECT_CREATE", namespace, bucket, name)
        if len(name.encode()) > 1024:
            raise invalid("An object's name is at most 1024 bytes long.")
        _require_match(call, before)
        if before and call.request.headers.get("if-none-match") == "*":
            raise ServiceError(412, "IfNoneMatchFailed", "The object already exists.")
        stored = StoredObject(call.request.get_data(), call.request.content_type)
        self._write(opened, name, stored)
        return Response(headers={"etag": stored.etag})

    @route("DELETE", OBJECT)
    def delete_object(self, call: Call, namespace: str, bucket: str, name: str) -> Response:
        opened = self._open(call, "OBJECT_DELETE", namespace, bucket, name)
        _require_match(call, self._existing(bucket, name))
        self._announce("deleteobject", opened, name, self._tenancy.objects[bucket].pop(name))
        return Response(status=204)

    def _open(self, call: Call, permission: str, namespace: str, bucket: str, name: str = "") -> Bucket:
        found = bucket_named(self._tenancy, namespace, bucket)
        target = {"bucket.name": bucket} | ({"object.name": name} if name else {})
        if not allows(self._tenancy, call.principal, permission, found.compartment_id, target):
            raise bucket_not_found(bucket)
        return found

    def _existing(self, bucket: str, name: str) -> StoredObject:
        if name not in self._tenancy.objects[bucket]:
            raise ServiceError(404, "ObjectNotFound", f"The object '{name}' is not in the bucket '{bucket}'.")
        return self._tenancy.objects[bucket][name]

    def _write(self, bucket: Bucket, name: str, stored: StoredObject) -> None:
        objects = self._tenancy.objects[bucket.name]
        action = "updateobject" if name in objects else "createobject"
        objects[name] = stored
        self._announce(action, bucket, name, stored)

    def _announce(self, action: str, bucket: Bucket, name: str, stored: StoredObject) -> None:
        if bucket.object_events_enabled:
            data = {
                "resourceName": name,
                "resourceId": f"/n/{bucket.namespace}/b/{bucket.name}/o/{name}",
                "additionalDetails": {"bucketName": bucket.name, "namespace": NAMESPACE, "eTag": stored.etag},
            }
            self._emit(envelope(f"objectstorage.{action}", data, bucket.compartment_id))


def _require_match(call: Call, stored: StoredObject | None) -> None:
    expected = call.request.headers.get("if-match")
    if expected and (stored is None or expected not in ("*", stored.etag)):
        raise ServiceError(412, "IfMatchFailed", "The object has changed since it was read.")


def _summary(name: str, stored: StoredObject) -> Json:
    return {
        "name": name,
        "size": len(stored.content),
        "etag": stored.etag,
        "md5": base64.b64encode(hashlib.md5(stored.content).digest()).decode(),
        "timeCreated": stored.modified.isoformat(),
        "timeModified": stored.modified.isoformat(),
    }
