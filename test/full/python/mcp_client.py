"""Takes the official Python client through a scenario, and prints each step's outcome as JSON."""

import json
import os
import sys
from typing import Any

import anyio
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.sse import sse_client
from pydantic import TypeAdapter

roots = [types.Root(uri="file:///projects/first", name="first")]
heard = []


def plain(model):
    return model.model_dump(by_alias=True, mode="json", exclude_none=True)


async def list_roots(context):
    return types.ListRootsResult(roots=roots)


async def sample(context, params):
    content = types.TextContent(type="text", text="Lisbon")
    return types.CreateMessageResult(role="assistant", model="small", content=content)


async def elicit(context, params):
    is_choice = "interpretation" in plain(params)["requestedSchema"]["properties"]
    content = {"interpretation": "snake"} if is_choice else {"name": "Ada"}
    return types.ElicitResult(action="accept", content=content)


async def note(message):
    if not isinstance(message, Exception):
        heard.append(plain(message))


class Actions:
    """Named as the scenarios name them."""

    def __init__(self, client):
        self.client = client

    async def request(self, method, params):
        if method == "tools/list":
            return plain(await self.client.list_tools())
        request = types.Request[dict[str, Any], str](method=method, params=params)
        return await self.client.session.send_request(
            request, TypeAdapter(dict[str, Any])
        )

    async def callTool(self, name, arguments, **options):
        return plain(await self.client.call_tool(name, arguments, **options))

    async def hear(self, method, count):
        with anyio.fail_after(10):
            while (
                len(
                    found := [
                        each["params"] for each in heard if each["method"] == method
                    ]
                )
                < count
            ):
                await anyio.sleep(0.01)
        return found[:count]

    async def progress(self, name, arguments, count):
        seen = []

        async def on_progress(progress, total, message):
            seen.append(progress)

        result = await self.callTool(name, arguments, progress_callback=on_progress)
        return {"result": result, "seen": seen[:count]}

    async def changeRoots(self):
        roots.append(types.Root(uri="file:///projects/second", name="second"))
        await self.client.send_roots_list_changed()

    async def pages(self, cursor=None):
        page = await self.client.list_prompts(cursor=cursor)
        rest = await self.pages(page.next_cursor) if page.next_cursor else []
        return [prompt.name for prompt in page.prompts] + rest

    async def listen(self, uri, name, arguments):
        async with self.client.listen(resource_subscriptions=[uri]) as subscription:
            await self.callTool(name, arguments)
            async for event in subscription:
                return event.uri

    async def cancel(self, name, arguments):
        with anyio.CancelScope() as scope:

            async def on_progress(progress, total, message):
                scope.cancel()

            return await self.callTool(name, arguments, progress_callback=on_progress)
        return "cancelled"


def server(plan):
    if plan["transport"] == "stdio":
        return StdioServerParameters(
            command=plan["command"][0], args=plan["command"][1:]
        )
    url = os.path.expandvars(plan["url"])
    return sse_client(url) if plan["transport"] == "sse" else url


async def main(plan):
    callbacks = {
        "list_roots_callback": list_roots,
        "sampling_callback": sample,
        "elicitation_callback": elicit,
    }
    async with Client(server(plan), message_handler=note, **callbacks) as client:
        outcomes = {"server": client.server_info.name}
        for label, action, *args in plan["steps"]:
            try:
                outcomes[label] = await getattr(Actions(client), action)(*args)
            except MCPError as error:
                outcomes[label] = {
                    "error": {"code": error.code, "message": error.message}
                }
    print(json.dumps(outcomes))


anyio.run(main, json.loads(sys.argv[1]))
