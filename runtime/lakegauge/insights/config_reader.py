"""From a config to a builder."""

import os
from collections.abc import Mapping
from typing import Any

from lakegauge.errors import SpecError
from lakegauge.insights.builder import InsightsBuilder
from lakegauge.insights.config import Config
from lakegauge.insights.suites.base import ProfileTestContext
from lakegauge.insights.suites.builder import InsightsTestBuilder
from lakegauge.insights.whole_files import read_file
from lakegauge.spec.documents import as_mapping, parse_yaml
from lakegauge.spec.places import Place

_UNUSED = ("monitor_id", "storage_details")
"""These sections are for the ML Monitoring Application."""


def builder_for(document: Mapping[str, Any]) -> InsightsBuilder:
    return InsightsBuilder(_config({key: document[key] for key in document if key not in _UNUSED}))


def _config(sections: Mapping[str, Any]) -> Config:
    return Config(**_with_text_keys(sections))


def _with_text_keys(value: Any) -> Any:
    """In ML Insights' JSON every key is text, but YAML reads a key such as 2024 as a number."""
    if isinstance(value, Mapping):
        return {key if isinstance(key, str) else str(key): _with_text_keys(it) for key, it in value.items()}
    return list(map(_with_text_keys, value)) if isinstance(value, list) else value


class InsightsConfigReader:
    def __init__(self, config_location: str | os.PathLike[str], **storage_options: Any) -> None:
        location = os.fspath(config_location)
        content = read_file(location, storage_options.get("storage_options", storage_options))
        try:
            self._config = as_mapping(parse_yaml(content.decode("utf-8-sig"), location), Place(location))
        except UnicodeDecodeError:
            raise SpecError(f"{location} is not UTF-8 text. Save it as UTF-8.") from None

    def get_builder(self) -> InsightsBuilder:
        return builder_for(self._config)

    def get_test_builder(self, test_context: ProfileTestContext) -> InsightsTestBuilder:
        tests = _config({"test_config": self._config.get("test_config")}).test_config
        return InsightsTestBuilder(tests).with_context(test_context)
