"""One call of a recorded tool, as its take hears of it."""

import inspect
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from .control import Control
from .errors import RepriseError, Unrecordable
from .tool_classes import Classes
from .tool_values import read, write, write_checked

# Below a take's URL. The tools are recorded as those of an MCP server with this name.
ENDPOINT = "/mcp/recorded-tools/function"
ARGUMENT_ADVICE = "Use plain data, or name the argument in context to leave it out"


def advice_for(ending: object) -> str:
    """What to do about a result or an error that cannot be recorded."""
    if inspect.isawaitable(ending):
        return "Wrap an `async def` function that awaits it"
    if isinstance(ending, Exception):
        return f"Catch the {type(ending).__name__} in the tool, and raise an error that holds only plain data"
    return "Use plain data"


class ToolCall:
    def __init__(self, take: str, name: str, types: Iterable[type]) -> None:
        self._take = take
        self._name = name
        self._id = os.urandom(16).hex()
        self._classes = Classes(types, set(sys.modules.copy()))
        self._reply: dict[str, Any] = {}

    @property
    def must_run(self) -> bool:
        return "run" in self._reply

    def begin(self, arguments: dict[str, Any], read_only: bool) -> None:
        with self._failing("recorded", ARGUMENT_ADVICE):
            stored = write(arguments)
        self._reply = self._post({"run": self._id, "name": self._name, "arguments": stored, "readOnly": read_only})

    def replay(self) -> Any:
        __tracebackhide__ = True
        result = self._reply["result"]
        with self._failing("replayed", "Record it again"):
            text = result["content"][0]["text"]
            value = read(json.loads(text), self._classes) if result.get("_meta", {}).get("json") else text
        if result.get("isError"):
            raise value if isinstance(value, Exception) else RepriseError(text)
        return value

    def cancel(self) -> None:
        """For a call that was cancelled or interrupted, and so has no result."""
        with suppress(RepriseError):
            self._post({"run": self._id})

    def end(self, value: Any, is_error: bool = False) -> None:
        """The result is JSON in a text, which keeps the order of keys and tells 1.0 from 1."""
        if is_error and not isinstance(value, Exception):
            self.cancel()
            return
        with self._failing("recorded", advice_for(value)):
            stored = write_checked(value, self._classes)
        is_json = not isinstance(stored, str)
        content = [{"type": "text", "text": json.dumps(stored, ensure_ascii=False) if is_json else stored}]
        result = {"content": content, **({"isError": True} if is_error else {}), "_meta": {"json": is_json}}
        self._post({"run": self._id, "result": result})

    @contextmanager
    def _failing(self, verb: str, advice: str) -> Iterator[None]:
        """Tells the take of an error too, which fails the test even if the agent swallows it."""
        try:
            yield
        except Exception as error:
            fault = error if isinstance(error, Unrecordable) else Unrecordable(f"a value cannot be copied ({error!r})")
            message = f"The tool {self._name} cannot be {verb}: {fault}. {fault.advice or advice}."
            with suppress(RepriseError):
                self._post({"run": self._reply.get("run"), "failure": message})
            raise RepriseError(message) from error

    def _post(self, body: object) -> dict[str, Any]:
        with closing(Control(self._take, None)) as control:
            reply: dict[str, Any] = control.send_to("POST", urlsplit(self._take).path + ENDPOINT, body)
        if "error" in reply:
            raise RepriseError(reply["error"]["message"])
        return reply
