"""The pytest plugin of `reprise check`.

It runs the tests one at a time, in the given order or in another.
"""

from __future__ import annotations

import random
from collections.abc import Generator

import pytest
from reprise_blocker import SETTINGS, note


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, None, None]:
    if SETTINGS.get("isSerial"):
        # The number of pytest-xdist's workers.
        config.option.numprocesses = 0
        note("arranged pytest")
    yield


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    if SETTINGS.get("round") == 1:
        items.reverse()
    elif SETTINGS.get("round"):
        random.Random(SETTINGS["round"]).shuffle(items)
