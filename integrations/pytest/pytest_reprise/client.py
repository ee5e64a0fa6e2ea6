"""The proxy's control API."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path, PureWindowsPath
from typing import Any, TypedDict, cast
from urllib.parse import quote, urlencode

from .command import reprise_command
from .control import Control
from .errors import RepriseError
from .recorded_tool import ToolWrapper
from .trajectory import PartlyRead, Trajectory

DUMMY_KEY = "reprise-dummy-key"
# What a route's SDKs expect their base URL to end in.
SUFFIXES = {
    "openai": "/v1",
    "openrouter": "/api/v1",
    "xai": "/v1",
    "foundry": "/anthropic",
    "bedrock-mantle": "/anthropic",
}


class Report(TypedDict):
    ok: bool
    summary: str
    counts: dict[str, int]


class Capture(TypedDict):
    """What the hooks need. The patterns are on HOST:PORT/PATH."""

    url: str
    pattern: str
    traces: str


class Score(TypedDict):
    score: int
    reason: str


class Verdict(TypedDict):
    passed: bool
    scores: dict[str, Score]


def run_command(project: Path, args: list[str], env: Mapping[str, str], given: str = "") -> str:
    command = [*reprise_command(project, env), *args]
    try:
        done = subprocess.run(
            command, cwd=project, env=env, input=given, capture_output=True, encoding="utf-8", check=False
        )
    except OSError as error:
        raise RepriseError(f"Cannot run {command[0]}: {error.strerror}.") from None
    if done.returncode:
        raise RepriseError(done.stderr.strip() or f"reprise {args[0]} ended with code {done.returncode}.")
    sys.stderr.write(done.stderr)
    return done.stdout.strip()


class Reprise:
    """One test's take."""

    def __init__(self, control: Control, project: Path, request: Mapping[str, object]) -> None:
        take = control.send("POST", "takes", request)
        self._control = control
        self._project = project
        self._id: str = take["id"]
        self._path = f"takes/{self._id}"
        self._capture: Capture = take["capture"]
        self._is_new: bool = take.get("isNew", False)
        self.cassette: str = take["cassette"]
        self.mode: str = take["mode"]
        self.url: str = take["url"]
        # These only stand in for what is missing, and must not hide what was set after the proxy started.
        defaults = {name for name, value in take["env"].items() if value == DUMMY_KEY} | {"OPENAI_API_TYPE"}
        given = {name: value for name, value in take["env"].items() if name not in defaults or not os.environ.get(name)}
        # Git Bash turns an earlier take's entry into a Windows path below its own folder.
        marks = PureWindowsPath(take["pathEntry"]).parent.name
        folders = [folder for folder in os.get_exec_path() if PureWindowsPath(folder).parent.name != marks]
        self.env: dict[str, str] = {**given, "PATH": os.pathsep.join([*folders, take["pathEntry"]])}
        self.tool = ToolWrapper(lambda: self.url)

    @property
    def recorded_at(self) -> datetime:
        """When the cassette was recorded, in UTC, for a fake clock. With nothing to replay, when the test began."""
        # Python 3.10 cannot read a "Z".
        text = self._control.send("POST", f"{self._path}/clock")["recordedAt"]
        return datetime.fromisoformat(text.replace("Z", "+00:00"))

    def base_url(self, route: str) -> str:
        """As in `OpenAI(base_url=reprise.base_url("openai"))`."""
        return f"{self.url}/{route}{SUFFIXES.get(route, '')}"

    def mcp_url(self, name: str) -> str:
        """The URL for a client of the HTTP MCP server `name`."""
        return f"{self.url}/mcp/{quote(name, safe='')}"

    def mcp_server(self, name: str, command: str, *args: str | os.PathLike[str]) -> dict[str, Any]:
        """A stand-in for a stdio server, as in `StdioServerParameters(**reprise.mcp_server("notes", "uvx", "notes"))`."""
        program, *words = reprise_command(self._project, os.environ)
        return {
            "command": program,
            "args": [*words, "mcp", name, "--", command, *(os.fspath(arg) for arg in args)],
            "env": {"REPRISE_URL": self.url, "PATH": self.env["PATH"]},
        }

    def trajectory(self, *, ignore: Iterable[str] = ()) -> Trajectory:
        """What has been sent and answered so far. `ignore` names routes that have no model behind them."""
        query = urlencode({"ignore": ignore if isinstance(ignore, str) else list(ignore)}, doseq=True)
        data = self._control.send("GET", f"{self._path}/trajectory?{query}")
        return cast(Trajectory, PartlyRead(data) if data.get("unread") else data)

    def judge(self, rubric: str | Mapping[str, object], **options: object) -> Verdict:
        """Scores the last answer by a rubric or a built-in's name. Options: model, conversation, answer, reference."""
        return cast(Verdict, self._control.send("POST", f"{self._path}/judge", {**options, "rubric": rubric}))

    def assert_baseline(
        self,
        file: str | os.PathLike[str],
        *,
        embeddings: str | None = None,
        threshold: float | None = None,
        ignore: Iterable[str] = (),
    ) -> None:
        """Compares the answers so far with a file, from pytest's root directory. Outside CI, a missing one is written."""
        __tracebackhide__ = True
        given = {"embeddings": embeddings, "threshold": threshold}
        options = {name: value for name, value in given.items() if value is not None}
        trajectory = self.trajectory(ignore=ignore)
        check = {"url": self.url, "trajectory": trajectory, "file": os.fspath(file), "options": options}
        verdict = json.loads(run_command(self._project, ["baseline"], os.environ, json.dumps(check)))
        if not verdict["pass"]:
            raise AssertionError(verdict["message"])

    def report(self) -> Report:
        return cast(Report, self._control.send("GET", self._path))

    def _close(self, result: str | None = None, is_automatic: bool = False, called: Iterable[str] = ()) -> Report:
        fields = {"result": result, "automatic": is_automatic and "true", "called": sorted(called)}
        query = urlencode({name: value for name, value in fields.items() if value}, doseq=True)
        return cast(Report, self._control.send("DELETE", f"{self._path}?{query}"))
