"""From a builder back to a config that loads, and that holds no password."""

import json
from collections.abc import Mapping
from typing import Any

from lakegauge.insights.builder import InsightsBuilder
from lakegauge.insights.data_sources import object_url
from lakegauge.insights.suites.entries import written_tests
from lakegauge.insights.whole_files import write_file


class InsightsConfigWriter:
    """A data frame or a profile in memory has no place in a config, and is left out."""

    def __init__(self, insights_builder: InsightsBuilder) -> None:
        self._config = insights_builder.config

    def get_config(self) -> dict[str, Any]:
        sections, tests = self._config.written(exclude={"test_config"}), self._config.test_config
        return sections | ({"test_config": written_tests(tests)} if tests else {})

    def to_json(self, monitor_id: str | None = None, storage_details: Mapping[str, Any] | None = None) -> str:
        heading = {"monitor_id": monitor_id, "storage_details": storage_details}
        return json.dumps(
            {key: value for key, value in heading.items() if value} | self.get_config(), indent=2
        )

    def save_config_to_object_storage(
        self,
        bucket_name: str,
        config_location: str,
        namespace: str,
        storage_options: Mapping[str, Any] | None = None,
    ) -> None:
        write_file(
            object_url(bucket_name, namespace, config_location), self.to_json().encode(), storage_options
        )
