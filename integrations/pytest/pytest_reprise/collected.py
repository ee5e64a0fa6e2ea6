"""Which tests each file has, so that the proxy can tell a renamed test from a new one."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

import pytest

from .control import Control
from .errors import RepriseError

Node = pytest.Item | pytest.Collector


@dataclass
class Listing:
    """The cassettes of one file's tests."""

    cassettes: list[object]
    # By cassette. A name that two tests could have, as `[a<b]` and `[a>b]` could `[a-b]`, is the fallback of neither.
    fallbacks: dict[object, object]


class Collected:
    """A plugin. It sees the tests before a filter, a node id or --lf has left any out."""

    def __init__(self, request_of: Callable[[pytest.Item], Mapping[str, object]]) -> None:
        self._request_of = request_of
        self._children: dict[Node, list[Node]] = {}
        self._described: set[Node] = set()
        self._listings: dict[Node, Listing | None] = {}

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if report.passed:
            self._children[collector] = list(report.result)
        return report

    def request_for(self, item: pytest.Item) -> Mapping[str, object]:
        """The fields that open the item's take."""
        request = dict(self._request_of(item))
        if "fallback" in request:
            listing = self._listing_of(item.getparent(pytest.Module))
            if not listing or request["cassette"] not in listing.fallbacks:
                del request["fallback"]
        return request

    def describe_file(self, item: pytest.Item, control: Control) -> None:
        """Tells the proxy of the item's file, once."""
        module = item.getparent(pytest.Module)
        request = self._request_of(item)
        if not module or module in self._described:
            return
        self._described.add(module)
        file = request["test"]["file"]  # type: ignore[index]
        prefix = "/".join(str(request["cassette"]).split("/")[: file.count("/") + 1])
        # Without the whole list, no test counts as renamed.
        if listing := self._listing_of(module):
            with suppress(RepriseError):
                control.send("POST", "test-files", {"file": file, "prefix": prefix, **vars(listing)})

    def _listing_of(self, module: pytest.Module | None) -> Listing | None:
        if not module:
            return None
        if module not in self._listings:
            self._listings[module] = None
            # Another test's fault must not fail this one.
            with suppress(Exception, pytest.skip.Exception, pytest.fail.Exception):
                requests = [self._request_of(test) for test in self._tests_in(module)]
                cassettes = [each["cassette"] for each in requests]
                wanted = {each["cassette"]: each["fallback"] for each in requests if "fallback" in each}
                claims = Counter([*cassettes, *wanted.values()])
                fallbacks = {name: other for name, other in wanted.items() if claims[other] == 1}
                self._listings[module] = Listing(cassettes, fallbacks)
        return self._listings[module]

    def _tests_in(self, node: Node) -> Iterator[pytest.Item]:
        if isinstance(node, pytest.Item):
            yield node
            return
        # pytest does not look into a class that a node id leaves out.
        for child in self._children[node] if node in self._children else node.collect():
            yield from self._tests_in(child)
