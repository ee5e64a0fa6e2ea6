"""Clients with a hard-coded https URL."""

import json
import ssl
import urllib.request

import openai
import requests

URL = "https://api.openai.com/v1"


def chat(text):
    return {"model": "gpt-4o", "messages": [{"role": "user", "content": text}]}


print(
    openai.OpenAI(base_url=URL)
    .chat.completions.create(**chat("sdk"))
    .choices[0]
    .message.content
)
print(
    requests.post(f"{URL}/chat/completions", json=chat("requests")).json()["choices"][
        0
    ]["message"]["content"]
)

# The default from Python 3.13 on.
strict = ssl.create_default_context()
strict.verify_flags |= ssl.VERIFY_X509_STRICT
with urllib.request.urlopen(
    f"{URL}/chat/completions", json.dumps(chat("strict")).encode(), context=strict
) as reply:
    print(json.load(reply)["choices"][0]["message"]["content"])
