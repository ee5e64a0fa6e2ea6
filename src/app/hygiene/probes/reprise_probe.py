"""The pytest plugin of `reprise check`.

It blocks connections to upstreams, and runs the tests one at a time, in the given
order or in another.
"""

from __future__ import annotations

import json
import os
import random
import re
import sys
from collections.abc import Generator
from typing import Any

import pytest

SETTINGS = json.loads(os.environ.get("REPRISE_PROBE", "{}"))


def note(line: str) -> None:
    with open(SETTINGS["notes"], "a", encoding="utf-8") as file:
        file.write(line + "\n")


def block_upstreams(event: str, given: tuple[Any, ...]) -> None:
    if event == "socket.connect" and isinstance(given[1], tuple):
        given = given[1]
    elif event != "socket.getaddrinfo":
        return
    address = ":".join(
        part.decode() if isinstance(part, bytes) else str(part) for part in given[:2]
    ).lower()
    if re.match(SETTINGS["blocked"], address):
        note("blocked " + address)
        raise ConnectionRefusedError(
            f"reprise check blocked a call to {address}, which went around the proxy"
        )


if SETTINGS:
    sys.addaudithook(block_upstreams)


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
