"""A tool-using agent on each Python client. Usage: agent.py CLIENT whole|stream [QUESTION]"""

import json
import sys
from pathlib import Path

CLIENT, DELIVERY, *REST = sys.argv[1:]
STREAMS = DELIVERY == "stream"
QUESTION = REST[0] if REST else f"What does {Path.cwd() / 'note.txt'} say?"
SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}}}


def read_file(path: str) -> str:
    """Read a file."""
    print(f"read {path}")
    return Path(path).read_text()


def with_openai():
    from openai import OpenAI

    chat = OpenAI().chat.completions
    messages = [{"role": "user", "content": QUESTION}]
    function = {"name": "read_file", "parameters": SCHEMA}
    request = {"model": "gpt-4o", "tools": [{"type": "function", "function": function}]}
    while True:
        if STREAMS:
            with chat.stream(**request, messages=messages) as stream:
                reply = stream.get_final_completion().choices[0].message
        else:
            reply = chat.create(**request, messages=messages).choices[0].message
        if not reply.tool_calls:
            return reply.content
        messages.append(reply.to_dict())
        for call in reply.tool_calls:
            text = read_file(**json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": text})


def with_anthropic():
    from anthropic import Anthropic

    api = Anthropic().messages
    messages = [{"role": "user", "content": QUESTION}]
    tools = [{"name": "read_file", "input_schema": SCHEMA}]
    request = {"model": "claude-sonnet-4-6", "max_tokens": 100, "tools": tools}
    while True:
        if STREAMS:
            with api.stream(**request, messages=messages) as stream:
                [block] = stream.get_final_message().content
        else:
            [block] = api.create(**request, messages=messages).content
        if block.type == "text":
            return block.text
        text = read_file(**block.input)
        result = {"type": "tool_result", "tool_use_id": block.id, "content": text}
        messages.append({"role": "assistant", "content": [block]})
        messages.append({"role": "user", "content": [result]})


def with_pydantic_ai(model):
    from pydantic_ai import Agent

    agent = Agent(model, tools=[read_file])
    if STREAMS:
        return agent.run_stream_sync(QUESTION).get_output()
    return agent.run_sync(QUESTION).output


AGENTS = {
    "openai": with_openai,
    "anthropic": with_anthropic,
    "pydantic-ai/openai": lambda: with_pydantic_ai("openai-chat:gpt-4o"),
    "pydantic-ai/anthropic": lambda: with_pydantic_ai("anthropic:claude-sonnet-4-6"),
}
print(AGENTS[CLIENT]())
