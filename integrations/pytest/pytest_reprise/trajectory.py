"""The JSON of a trajectory. A key of a class with `total=False` may be missing."""

from typing import Any, Literal, TypedDict

from .errors import RepriseError


class Usage(TypedDict):
    input: int
    output: int


class Step(TypedDict, total=False):
    kind: Literal["system", "user", "assistant", "reasoning", "call", "result"]
    text: str
    name: str
    id: str
    isError: bool


class Source(TypedDict, total=False):
    title: str
    url: str
    quote: str


class Choice(TypedDict, total=False):
    answer: list[Step]
    ending: str


class Turn(TypedDict, total=False):
    kind: Literal["model", "count", "mcp", "other"]
    route: str
    target: str
    model: str
    parameters: dict[str, Any]
    outcome: str
    status: int
    isAnswered: bool
    ms: float
    tokens: Usage
    conversation: int
    follows: int
    tools: list[str]
    sent: list[Step]
    answer: list[Step]
    finish: str
    ending: str
    alternatives: list[Choice]
    sources: list[Source]
    error: str


class McpCall(TypedDict, total=False):
    server: str
    name: str
    arguments: Any
    result: str


class ToolCall(TypedDict, total=False):
    name: str
    arguments: Any
    turn: int
    result: str
    resultTurn: int
    isError: bool
    mcp: McpCall


Handoff = TypedDict(
    "Handoff",
    {"from": str | None, "to": str, "kind": Literal["transfer", "delegate", "return"], "turn": int},
)


class Trajectory(TypedDict):
    turns: list[Turn]
    calls: list[ToolCall]
    handoffs: list[Handoff]
    answer: str | None
    tokens: Usage
    snapshot: str
    unread: list[str]


class PartlyRead(dict[str, Any]):
    """A trajectory with unread traffic. The keys that this leaves incomplete raise, so that no `assert` passes wrongly."""

    def __init__(self, data: dict[str, Any]) -> None:
        super().__init__(turns=data["turns"], unread=data["unread"])

    def __missing__(self, key: str) -> Any:
        __tracebackhide__ = True
        requests = "".join(f"\n  {target}" for target in self["unread"])
        raise RepriseError(
            f"Reprise cannot read these requests, which may be a model's, so a check could pass wrongly:{requests}\n"
            'If no model is behind a route, say so: trajectory(ignore=["ROUTE"]).'
        )

    def get(self, key: str, default: Any = None) -> Any:
        return self[key]
