"""What is done with a run's profile and test results."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field

from lakegauge.cloud.clients import Clients
from lakegauge.cloud.monitoring import post_streams
from lakegauge.errors import LakegaugeError
from lakegauge.extras import needs_extra
from lakegauge.insights.component import Component, warn
from lakegauge.insights.data_sources import Location, StorageOptions, object_url
from lakegauge.insights.profile import Profile
from lakegauge.insights.suites.results import TestResult, TestResults, TestStatus
from lakegauge.insights.whole_files import write_file


class PostProcessorResultStatus(StrEnum):
    SUCCESS = "success"
    FAILED = "failed"


@dataclass(frozen=True)
class PostProcessorResult:
    name: str
    status: PostProcessorResultStatus
    error: str | None = None


class PostProcessor(Component):
    is_critical: bool = Field(False, kw_only=True)
    """Whether a failure ends the run, where it would otherwise warn."""

    @abstractmethod
    def process(self, profile: Profile, results: TestResults | None) -> None: ...

    def run(self, profile: Profile, results: TestResults | None) -> PostProcessorResult:
        name = type(self).__name__
        try:
            self.process(profile, results)
        except LakegaugeError as error:
            if self.is_critical:
                raise
            warn(f"{name} failed: {error}")
            return PostProcessorResult(name, PostProcessorResultStatus.FAILED, str(error))
        return PostProcessorResult(name, PostProcessorResultStatus.SUCCESS)


class LocalWriterPostProcessor(PostProcessor):
    file_name: str
    file_location: Location
    test_results_file_name: str | None = None

    def process(self, profile: Profile, results: TestResults | None) -> None:
        write_file(str(Path(self.file_location, self.file_name)), profile.marshall())
        if results and self.test_results_file_name:
            write_file(str(Path(self.file_location, self.test_results_file_name)), _as_json(results))


class ObjectStorageWriterPostProcessor(PostProcessor):
    namespace: str
    bucket_name: str
    prefix: str
    object_name: str
    test_results_object_name: str | None = None
    storage_options: StorageOptions = None

    def process(self, profile: Profile, results: TestResults | None) -> None:
        url = partial(object_url, self.bucket_name, self.namespace, self.prefix)
        write_file(url(self.object_name), profile.marshall(), self.storage_options)
        if results and self.test_results_object_name:
            write_file(url(self.test_results_object_name), _as_json(results), self.storage_options)


class _OciProfile(Component):
    file_location: Location = "~/.oci/config"
    profile_name: str = "DEFAULT"

    def config(self) -> Mapping[str, Any]:
        with needs_extra("oracle"):
            import oci
        try:
            return dict(oci.config.from_file(self.file_location, self.profile_name))
        except oci.exceptions.ClientError:
            raise LakegaugeError(f"{self.file_location} has no usable profile {self.profile_name}.") from None


class OCIMonitoringPostProcessor(PostProcessor):
    """Posts a stream for each test, named as the test is: 0 if it passed, and 1 if it failed or erred."""

    compartment_id: str
    namespace: str = "ml_monitoring"
    dimensions: dict[str, str] = {}
    auth: _OciProfile | None = None
    is_critical: bool = Field(True, kw_only=True)

    def process(self, profile: Profile, results: TestResults | None) -> None:
        streams = [self._stream(result) for result in (results.test_results if results else ())]
        clients = Clients(self.auth.config() if self.auth else None)
        region = clients.credentials["config"].get("region") or clients.credentials["signer"].region
        post_streams(clients, region, self.compartment_id, self.namespace, streams)

    def _stream(self, result: TestResult) -> tuple[str, float, dict[str, str]]:
        subject = {"feature_name": result.feature_name, "metric_key": result.metric_key}
        dimensions = {**subject, **result.user_defined_tags, **self.dimensions}
        failed = result.status is not TestStatus.PASSED
        return result.name, failed, {key: value for key, value in dimensions.items() if value}


def _as_json(results: TestResults) -> bytes:
    return json.dumps(results.to_json(), indent=2).encode()
