"""A suite of tests, and the builder that runs one on profiles that already exist."""

from dataclasses import dataclass
from typing import Self

from lakegauge.errors import SpecError
from lakegauge.insights.component import Component
from lakegauge.insights.suites.base import InsightsTest, ProfileTestContext
from lakegauge.insights.suites.results import TestResults


class TestConfig(Component):
    __test__ = False

    tests: list[InsightsTest] = []
    user_defined_tags: dict[str, str] = {}


@dataclass(frozen=True)
class Suite:
    config: TestConfig
    context: ProfileTestContext

    def run(self) -> TestResults:
        return TestResults(
            [test.run(self.context) for test in self.config.tests], self.config.user_defined_tags
        )


class InsightsTestBuilder:
    def __init__(self, config: TestConfig | None = None) -> None:
        self._context: ProfileTestContext | None = None
        self._tests = list(config.tests) if config else []
        self._tags = config.user_defined_tags if config else {}

    def with_context(self, test_context: ProfileTestContext) -> Self:
        self._context = test_context
        return self

    def add_test(self, test: InsightsTest) -> Self:
        self._tests.append(test)
        return self

    def with_user_defined_tags(self, tags: dict[str, str]) -> Self:
        self._tags = tags
        return self

    def get_test_count(self) -> int:
        return len(self._tests)

    def build(self) -> Suite:
        if self._context is None:
            raise SpecError("The tests need profiles to read. Call with_context first.")
        return Suite(TestConfig(tests=self._tests, user_defined_tags=self._tags), self._context)
