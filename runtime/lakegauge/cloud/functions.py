"""Calling the function: detached, for work that takes long, or for its answer."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from lakegauge.cloud.clients import Clients, call, call_once
from lakegauge.cloud.errors import CloudError
from lakegauge.spec.wiring import MAX_CALL_SECONDS


@dataclass(frozen=True)
class Invoker:
    clients: Clients
    function_id: str

    def start(self, request: Mapping[str, object]) -> None:
        invoke = partial(self._client.invoke_function, self.function_id, fn_invoke_type="detached")
        call(
            lambda: invoke(invoke_function_body=json.dumps(request)).data.content,
            to="start a detached call of the function",
            grant="use fn-invocation",
        )

    def ask(self, request: Mapping[str, object]) -> Any:
        """Wait for the answer. The call is not repeated, since someone is waiting."""
        # A 502 loses its body on the way, so the function is asked to report a failure in a 200.
        client, body = self._client, json.dumps({**request, "fail": False})

        def invoke() -> Any:
            from oci.exceptions import ServiceError

            try:
                return client.invoke_function(self.function_id, invoke_function_body=body).data.json()
            except ServiceError as error:
                if error.status < 500:
                    raise
                reason = f"The function failed ({error.status} {error.code}). Its log says why."
                raise CloudError(reason, error.code) from None

        answer = call_once(invoke, "call the function", "use fn-invocation")
        if "error" in answer:
            raise CloudError(f"The function failed. {answer['error']}")
        return answer

    @cached_property
    def _client(self) -> Any:
        look_up = self.clients.get("functions.FunctionsManagementClient").get_function
        found = call(
            look_up, self.function_id, to="look up the function's endpoint", grant="read fn-function"
        )
        return self.clients.get(
            "functions.FunctionsInvokeClient", found.data.invoke_endpoint, MAX_CALL_SECONDS
        )
