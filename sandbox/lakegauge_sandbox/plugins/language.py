"""Runs a Python program or policy pack, for a Pulumi CLI that came without its Python language host."""

# ruff: noqa: N802  (gRPC names the methods)

import gc
import os
import runpy
import subprocess
import sys
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pulumi.automation._server import LanguageServer  # private, which is why the SDK's version is pinned
from pulumi.runtime.proto import language_pb2, language_pb2_grpc, plugin_pb2
from pulumi.runtime.settings import SETTINGS

from lakegauge_sandbox.plugins.serving import serve_plugin


class Launcher(LanguageServer):
    """What the Automation API serves for an inline program, pointed at the project's folder."""

    def __init__(self, engine_address: str) -> None:
        self._engine_address = engine_address

    def GetPluginInfo(self, request: Any, context: Any) -> Any:
        return plugin_pb2.PluginInfo(version=version("pulumi"))

    def Handshake(self, request: Any, context: Any) -> Any:
        return language_pb2.LanguageHandshakeResponse()

    def Run(self, request: Any, context: Any) -> Any:
        def program() -> None:
            SETTINGS.root_directory = request.info.root_directory
            os.chdir(request.info.program_directory)
            runpy.run_path(str(Path(request.info.entry_point).resolve()), run_name="__main__")

        self.program = program
        request.args[:] = [self._engine_address]
        return super().Run(request, context)  # type: ignore[no-untyped-call]

    def RunPlugin(self, request: Any, context: Any) -> Iterator[Any]:
        """A policy pack. The engine reads the port from its first line, and hangs up when it is done."""
        environment = os.environ | dict(pair.split("=", 1) for pair in request.env)
        command = [sys.executable, "-u", request.info.program_directory, *request.args]
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as pack:
            context.add_callback(pack.kill)
            for line in pack.stdout or ():
                yield language_pb2.RunPluginResponse(stdout=line)
        yield language_pb2.RunPluginResponse(exitcode=pack.returncode)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # or collecting takes a fifth of the time spent importing the providers' SDKs
    serve_plugin(language_pb2_grpc.add_LanguageRuntimeServicer_to_server, Launcher(sys.argv[-1]))
