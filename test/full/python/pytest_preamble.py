"""What the test files in pytest.test.mjs begin with."""

import json
import os
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest  # noqa: F401


def ask(question):
    """Swallows errors, as agents do."""
    body = {"model": "m", "messages": [{"role": "user", "content": question}]}
    url = f"{os.environ['OPENAI_BASE_URL']}/chat/completions"
    try:
        with urlopen(url, json.dumps(body).encode()) as reply:
            return json.load(reply)["choices"][0]["message"]["content"]
    except HTTPError:
        return None
