"""Asks for each scripted reply in each way, with the SDKs' validation of replies on. Prints what they reject."""

import json
import os
import sys
from functools import partial

import anthropic
import httpx
import openai
from google import genai
from google.genai import types
from google.genai._gaos.types import interactions
from pydantic import TypeAdapter

URL = os.environ["REPRISE_URL"]
STRICT = {"api_key": "dummy", "max_retries": 0, "_strict_response_validation": True}
SCHEMA = {"type": "object", "properties": {"city": {"type": "string"}}}
FUNCTION = {"name": "weather", "parameters": SCHEMA}

gpt = openai.OpenAI(**STRICT)
claude = anthropic.Anthropic(**STRICT)
gemini = genai.Client(api_key="dummy")


def user(text):
    return [{"role": "user", "content": text}]


def events(reply):
    return [
        line[6:]
        for line in reply.raise_for_status().text.splitlines()
        if line.startswith("data: {")
    ]


def chat(text, stream, **more):
    usage = {"stream_options": {"include_usage": True}} if stream else {}
    return gpt.chat.completions.create(
        model="m", messages=user(text), stream=stream, **usage, **more
    )


def complete(text, stream):
    """The SDK's type lacks the null `finish_reason` with which OpenAI streams, so that alone is filled in."""
    if not stream:
        return gpt.completions.create(model="m", prompt=text)
    reply = httpx.post(
        f"{URL}/openai/v1/completions",
        json={"model": "m", "prompt": text, "stream": True},
    )
    return [
        openai.types.Completion.model_validate_json(
            data.replace('"finish_reason":null', '"finish_reason":"stop"')
        )
        for data in events(reply)
    ]


def responses(said, stream, **more):
    return gpt.responses.create(model="m", input=said, stream=stream, **more)


def messages(client, text, stream):
    return client.messages.create(
        model="m", max_tokens=9, messages=user(text), stream=stream
    )


def generate(text, stream):
    """Google's SDK has no strict switch and drops what it does not know. Its types forbid that."""
    method = "streamGenerateContent" if stream else "generateContent"
    body = {"contents": [{"role": "user", "parts": [{"text": text}]}]}
    reply = httpx.post(f"{URL}/gemini/v1beta/models/m:{method}", json=body).json()
    return [
        types.GenerateContentResponse.model_validate_json(json.dumps(each))
        for each in (reply if stream else [reply])
    ]


def interact(text, stream):
    """The SDK builds an object even from a reply that does not fit, so each part is checked against its own type."""
    reply = httpx.post(
        f"{URL}/gemini/v1beta/interactions",
        json={"model": "m", "input": text, "stream": stream},
    )
    if reply.status_code == 400:
        return interactions.Error.model_validate(reply.json()["error"], strict=True)
    for data in map(json.loads, events(reply) if stream else [reply.text]):
        for part in [
            data,
            *data.get("steps", []),
            *(data[key] for key in ("step", "delta") if key in data),
        ]:
            name = part.get("event_type") or (
                "delta " if part is data.get("delta") else ""
            ) + part.get("type", "")
            TypeAdapter(getattr(interactions, INTERACTION_TYPES[name])).validate_python(
                part
            )
    return gemini.interactions.create(model="m", input=text, stream=stream)


INTERACTION_TYPES = {
    "": "Interaction",
    "interaction.created": "InteractionCreatedEvent",
    "interaction.status_update": "InteractionStatusUpdate",
    "interaction.completed": "InteractionCompletedEvent",
    "step.start": "StepStart",
    "step.delta": "StepDelta",
    "step.stop": "StepStop",
    "error": "ErrorEvent",
    "thought": "ThoughtStep",
    "model_output": "ModelOutputStep",
    "function_call": "FunctionCallStep",
    "delta text": "TextDelta",
    "delta thought_summary": "ThoughtSummaryDelta",
    "delta thought_signature": "ThoughtSignatureDelta",
    "delta arguments_delta": "ArgumentsDelta",
}

WAYS = {
    "chat": partial(chat, tools=[{"type": "function", "function": FUNCTION}], n=2),
    "chat with functions": partial(chat, functions=[FUNCTION]),
    "completions": complete,
    "responses": partial(responses, tools=[{"type": "function", **FUNCTION}]),
    "responses with settings": partial(
        responses,
        tools=[{"type": "custom", "name": "weather"}, {"type": "web_search"}],
        tool_choice="required",
        include=["reasoning.encrypted_content"],
        instructions="Be brief.",
        reasoning={"effort": "low"},
        text={"format": {"type": "json_schema", "name": "city", "schema": SCHEMA}},
    ),
    "messages": partial(messages, claude),
    "beta messages": partial(messages, claude.beta),
    "generateContent": generate,
    "interactions": interact,
}
CALLS = {
    f"{name}, {text}, stream={stream}": partial(ask, text, stream)
    for name, ask in WAYS.items()
    for text in sys.argv[1:]
    for stream in (False, True)
} | {
    # By default the SDK asks for base64, and then rejects it, as it validates before it decodes.
    "embeddings": lambda: gpt.embeddings.create(
        model="m", input="a", encoding_format="float"
    ),
    "input tokens": lambda: gpt.responses.input_tokens.count(
        model="m", input=sys.argv[1]
    ),
    "count tokens": lambda: claude.messages.count_tokens(
        model="m", messages=user(sys.argv[1])
    ),
    "beta count tokens": lambda: claude.beta.messages.count_tokens(
        model="m", messages=user(sys.argv[1])
    ),
}

rejected = {}
for name, call in CALLS.items():
    try:
        list(call())
    except (openai.APIError, anthropic.APIError, ValueError) as error:
        rejected[name] = str(error.__cause__ or error)[:1500]
print(json.dumps({"asked": len(CALLS), "rejected": rejected}))
