"""How a plugin meets the engine: it serves gRPC on a free port, and prints the port."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import grpc

MOST_MESSAGE_BYTES = 400 * 1024 * 1024  # the engine's own limit


def serve_plugin(register: Callable[[Any, Any], None], servicer: object) -> None:
    options = [("grpc.max_receive_message_length", MOST_MESSAGE_BYTES)]
    server = grpc.server(ThreadPoolExecutor(16), options=options)
    register(servicer, server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    print(port, flush=True)
    with suppress(KeyboardInterrupt):
        server.wait_for_termination()
    server.stop(0)
