"""A function that calls itself, to hand over work that takes longer than a caller would wait."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lakegauge.cloud.clients import Clients, call

_COLD_START_SECONDS = 90


@dataclass(frozen=True)
class Invoker:
    clients: Clients
    function_id: str

    def start(self, request: Mapping[str, object]) -> None:
        client, body = self._client, json.dumps(request)
        call(
            lambda: (
                client.invoke_function(
                    self.function_id, invoke_function_body=body, fn_invoke_type="detached"
                ).data.content
            ),
            to="start a detached call of the function",
            grant="use fn-invocation",
        )

    @cached_property
    def _client(self) -> Any:
        management = self.clients.get("functions.FunctionsManagementClient")
        function = call(
            lambda: management.get_function(self.function_id),
            to="look up the function's endpoint",
            grant="read fn-function",
        )
        return self.clients.get(
            "functions.FunctionsInvokeClient", function.data.invoke_endpoint, _COLD_START_SECONDS
        )
