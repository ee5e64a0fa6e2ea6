"""Which tests each file has, so that the proxy can tell a renamed test from a new one."""

from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress

import pytest

from .control import Control

Node = pytest.Item | pytest.Collector


class Collected:
    """A plugin. It sees the tests before a filter, a node id or --lf has left any out."""

    def __init__(self, request_of: Callable[[pytest.Item], Mapping[str, object]]) -> None:
        self._request_of = request_of
        self._children: dict[Node, list[Node]] = {}
        self._described: set[Node] = set()

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if report.passed:
            self._children[collector] = list(report.result)
        return report

    def describe_file(self, item: pytest.Item, control: Control) -> None:
        """Tells the proxy of the item's file, once."""
        module = item.getparent(pytest.Module)
        request = self._request_of(item)
        if not module or module in self._described:
            return
        self._described.add(module)
        file = request["test"]["file"]  # type: ignore[index]
        prefix = "/".join(str(request["cassette"]).split("/")[: file.count("/") + 1])
        # Another test's fault must not fail this one. Without the whole list, no test counts as renamed.
        with suppress(Exception, pytest.skip.Exception, pytest.fail.Exception):
            cassettes = [self._request_of(test)["cassette"] for test in self._tests_in(module)]
            control.send("POST", "test-files", {"file": file, "prefix": prefix, "cassettes": cassettes})

    def _tests_in(self, node: Node) -> Iterator[pytest.Item]:
        if isinstance(node, pytest.Item):
            yield node
            return
        # pytest does not look into a class that a node id leaves out.
        for child in self._children[node] if node in self._children else node.collect():
            yield from self._tests_in(child)
