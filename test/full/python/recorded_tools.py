"""The tests that pytest-tools.test.mjs runs. In replay, `live` fails."""

import asyncio
import dataclasses
import enum
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta, timezone
from decimal import Decimal
from typing import Annotated
from zoneinfo import ZoneInfo

import pydantic
import pydantic_ai
import pytest
from freezegun import freeze_time
from langchain_core import tools as langchain
from langchain_core.runnables import RunnableConfig
from openai import OpenAI
from pytest_reprise import tool


def live(value):
    assert "CI" not in os.environ
    return value


class Size(enum.Enum):
    BIG = 1


@dataclasses.dataclass(frozen=True)
class Line:
    size: Size
    price: Decimal


class Coupon(pydantic.BaseModel):
    percent: int = 10
    ends: datetime = pydantic.Field("1999-01-01T00:00:00Z", validate_default=True)


class NotFound(Exception):
    def __init__(self, *, status):
        super().__init__(f"status {status}")
        self.status = status


def test_values_and_errors(reprise):
    paris = datetime.fromtimestamp(0, ZoneInfo("Europe/Paris"))
    values = [Coupon(), Line(Size.BIG, Decimal("1.10")), {1: (1.0, b"\xff")}, paris]
    values += [pydantic.HttpUrl("http://shop.test/a"), Counter("aab")]
    assert repr(reprise.tool("values", lambda: live(values))()) == repr(values)

    @tool(context=["db"])
    async def find(db, number):
        raise live(NotFound(status=number))

    with pytest.raises(NotFound, match="status 404") as caught:
        asyncio.run(find(object(), 404))
    assert caught.value.status == 404
    calls = reprise.trajectory()["calls"]
    assert [call["arguments"] for call in calls] == [{}, {"number": 404}]


def test_timeout(reprise):
    @tool
    async def stuck():
        await live(asyncio.Event().wait())

    with pytest.raises(asyncio.TimeoutError):
        asyncio.run(asyncio.wait_for(stuck(), 0.5))


def test_threads(reprise):
    double = tool("double", lambda number: live(number * 2))
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(double, range(8))) == list(range(0, 16, 2))


def test_frameworks(reprise):
    def lookup_coupon(ctx: pydantic_ai.RunContext[object], code: str) -> Coupon:
        return live(Coupon())

    agent = pydantic_ai.Agent("openai-chat:m", tools=[tool(lookup_coupon)])
    assert agent.run_sync("coupon A", deps=object()).output == "You get 10% off."

    def shout(text: str, config: RunnableConfig) -> str:
        """Shouts a text."""
        return live(text.upper())

    plain, recorded = langchain.tool(shout), langchain.tool(tool(shout))
    assert (recorded.description, recorded.args) == (plain.description, plain.args)
    assert recorded.invoke({"text": "hi"}) == "HI"
    calls = reprise.trajectory()["calls"]
    assert [call["mcp"]["arguments"] for call in calls] == [
        {"code": "A"},
        {"text": "hi"},
    ]


# In place of LangGraph's, which is not installed.
InjectedState = type("InjectedState", (), {"__module__": "langgraph.prebuilt"})
InjectedStore = type("InjectedStore", (), {"__module__": "langgraph.prebuilt"})


def test_injected_arguments(reprise):
    @tool
    def remember(
        text: str,
        user: Annotated[str, langchain.InjectedToolArg],
        call: Annotated[str, langchain.InjectedToolCallId],
        state: Annotated[dict, InjectedState],
        store: Annotated[object, InjectedStore()],
        config: RunnableConfig | None = None,
    ):
        return live(text)

    assert remember("hi", "ann", "call_1", {"messages": []}, object(), {}) == "hi"
    [call] = reprise.trajectory()["calls"]
    assert call["arguments"] == {"text": "hi", "user": "ann"}


def test_due_in_two_days(reprise):
    @tool
    def due():
        return live(datetime.now(timezone.utc) + timedelta(days=2))

    client = OpenAI()
    with freeze_time(reprise.recorded_at):
        now = datetime.now(timezone.utc)
        assert due() - now == timedelta(days=2)
        assert type(due()) is type(now)
        messages = [{"role": "user", "content": f"It is {now}. Is {due()} soon?"}]
        assert client.chat.completions.create(model="m", messages=messages).choices
        assert reprise.recorded_at == now
