import agents
import pydantic_ai
import pytest
from langchain_openai import ChatOpenAI


def get_weather(city: str) -> str:
    """Gives the weather in a city."""
    return f"sunny in {city}"


pydantic_agent = pydantic_ai.Agent("openai:gpt-5", tools=[get_weather])
openai_agent = agents.Agent(
    name="Assistant",
    instructions="Be brief.",
    tools=[agents.function_tool(get_weather)],
)
langchain = ChatOpenAI(model="gpt-5")


@pytest.mark.asyncio
async def test_pydantic_ai(case):
    assert (await pydantic_agent.run(case[0])).output == "It is sunny."


@pytest.mark.asyncio
async def test_agents_sdk(case):
    assert (
        await agents.Runner.run(openai_agent, case[0])
    ).final_output == "It is sunny."
    agents.tracing.get_trace_provider().force_flush()


def test_langchain_batch(case):
    replies = langchain.batch([f"{number}. {case[0]}" for number in range(4)])
    assert [reply.content for reply in replies] == [case[1]] * 4
