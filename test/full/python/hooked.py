"""Clients that no base URL leads to the proxy."""

import asyncio
import json
import os
import sys

from anthropic import AnthropicFoundry
from google import genai

turn = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]}
said = [AnthropicFoundry(resource="shop").messages.create(**turn).content[-1].text]
for vertex in genai.Client(), genai.Client(vertexai=True):
    said.append(vertex.models.generate_content(model="gemini", contents="Hi").text)


async def talk() -> None:
    gemini = genai.Client(vertexai=False)
    del os.environ["GOOGLE_GENAI_USE_VERTEXAI"]
    for client in gemini, genai.Client():
        async with client.aio.live.connect(model="gemini") as session:
            await session.send_client_content(turns={"parts": [{"text": "Hi"}]})
            said.extend([each.text async for each in session.receive() if each.text])


asyncio.run(talk())
print(json.dumps([*said, sys.modules["sitecustomize"].only_loopback.__name__]))
