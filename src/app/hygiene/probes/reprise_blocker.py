"""Blocks the connections that `reprise check`, `learn` and `adopt` do not allow."""

from __future__ import annotations

import json
import os
import re
import sys
from typing import Any

SETTINGS = json.loads(os.environ.get("REPRISE_PROBE", "{}"))


def note(line: str) -> None:
    with open(SETTINGS["notes"], "a", encoding="utf-8") as file:
        file.write(line + "\n")


def block(event: str, given: tuple[Any, ...]) -> None:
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
            f"Reprise blocked a call to {address}, which went around the proxy"
        )


if SETTINGS:
    sys.addaudithook(block)
