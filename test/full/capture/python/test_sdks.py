import boto3
import pytest
from anthropic import Anthropic
from google import genai
from openai import AsyncOpenAI, AzureOpenAI, DefaultAioHttpClient, OpenAI

client = OpenAI()
async_client = AsyncOpenAI()
azure = AzureOpenAI(api_version="2024-10-21")
claude = Anthropic()
gemini = genai.Client()
bedrock = boto3.client("bedrock-runtime", region_name="eu-west-3")


def chat(question):
    return {"model": "gpt-5", "messages": [{"role": "user", "content": question}]}


def test_openai(case):
    assert client.responses.create(model="gpt-5", input=case[0]).output_text == case[1]


def test_session_fixture(case, session_client):
    chunks = session_client.chat.completions.create(**chat(case[0]), stream=True)
    assert (
        "".join(
            chunk.choices[0].delta.content or "" for chunk in chunks if chunk.choices
        )
        == case[1]
    )


@pytest.mark.asyncio
async def test_async(case):
    assert (await async_client.chat.completions.create(**chat(case[0]))).choices[
        0
    ].message.content == case[1]


@pytest.mark.asyncio
async def test_aiohttp_transport(case):
    async with AsyncOpenAI(
        base_url="https://api.openai.com/v1", http_client=DefaultAioHttpClient()
    ) as own:
        assert (await own.chat.completions.create(**chat(case[0]))).choices[
            0
        ].message.content == case[1]


def test_azure(case):
    assert (
        azure.chat.completions.create(**chat(case[0])).choices[0].message.content
        == case[1]
    )


def test_anthropic(case):
    with claude.messages.stream(**chat(case[0]), max_tokens=99) as stream:
        assert stream.get_final_text() == case[1]


def test_gemini(case):
    assert (
        gemini.models.generate_content(model="gemini-3-flash", contents=case[0]).text
        == case[1]
    )


def test_boto3(case):
    messages = [{"role": "user", "content": [{"text": case[0]}]}]
    events = bedrock.converse_stream(
        modelId="amazon.nova-lite-v1:0", messages=messages
    )["stream"]
    assert (
        "".join(
            e["contentBlockDelta"]["delta"]["text"]
            for e in events
            if "contentBlockDelta" in e
        )
        == case[1]
    )
