import json
from urllib.request import Request, urlopen

import aiohttp
import httpx
import httpx2
import pytest
import requests
import urllib3
from websockets.asyncio.client import connect
from websockets.sync.client import connect as connect_sync

URL = "https://api.openai.com/v1/chat/completions"
SOCKET = "wss://api.x.ai/v1/echo"
clients = {
    "httpx": httpx.Client(),
    "httpx2": httpx2.Client(),
    "requests": requests.Session(),
}
pool = urllib3.PoolManager()


def chat(question):
    return {"model": "gpt-5", "messages": [{"role": "user", "content": question}]}


def said(body):
    return body["choices"][0]["message"]["content"]


@pytest.mark.parametrize("name", clients)
def test_client(name, case):
    reply = clients[name].post(URL, json=chat(case[0]))
    assert (said(reply.json()), str(reply.url)) == (case[1], URL)


def test_urllib3(case):
    assert said(pool.request("POST", URL, json=chat(case[0])).json()) == case[1]


def test_urllib(case):
    with urlopen(
        Request(
            URL,
            json.dumps(chat(case[0])).encode(),
            {"content-type": "application/json"},
        )
    ) as reply:
        assert (said(json.load(reply)), reply.url) == (case[1], URL)


@pytest.mark.asyncio
async def test_aiohttp(case):
    async with aiohttp.ClientSession() as session:
        async with session.post(URL, json=chat(case[0])) as reply:
            assert (said(await reply.json()), str(reply.url)) == (case[1], URL)
        async with session.ws_connect(SOCKET) as socket:
            await socket.send_str(case[0])
            assert await socket.receive_str() == f"re: {case[0]}"


@pytest.mark.asyncio
async def test_websockets(case):
    async with connect(SOCKET, ssl=True) as socket:
        await socket.send(case[0])
        assert await socket.recv() == f"re: {case[0]}"


def test_websockets_sync(case):
    with connect_sync(uri=SOCKET) as socket:
        socket.send(case[0])
        assert socket.recv() == f"re: {case[0]}"
