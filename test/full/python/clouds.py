"""Each cloud's Python SDK, with nothing said of a proxy."""

import json
import os
import sys

import boto3
from anthropic import AnthropicBedrock, AnthropicVertex
from google import genai
from openai import AzureOpenAI

proxy = os.environ["REPRISE_URL"]
assert os.environ["AWS_ENDPOINT_URL_BEDROCK_RUNTIME"].startswith(proxy)
assert f"http://{os.environ['GCE_METADATA_IP']}" == proxy

bedrock = boto3.client("bedrock-runtime")
turn = {
    "modelId": sys.argv[1],
    "messages": [{"role": "user", "content": [{"text": "Hi"}]}],
}
said = [bedrock.converse(**turn)["output"]["message"]["content"][0]["text"]]
events = bedrock.converse_stream(**turn)["stream"]
said.append(
    "".join(
        event["contentBlockDelta"]["delta"]["text"]
        for event in events
        if "contentBlockDelta" in event
    )
)

messages = [{"role": "user", "content": "Hi"}]
for claude in AnthropicBedrock(), AnthropicVertex(project_id="shop", region="us-east5"):
    said.append(
        claude.messages.create(
            model="anthropic.claude-v1:0", max_tokens=9, messages=messages
        )
        .content[-1]
        .text
    )

google = genai.Client(vertexai=True, project="shop", location="europe-west4")
said.append(google.models.generate_content(model="gemini", contents="Hi").text)
azure = AzureOpenAI(api_version="2024-10-21")
said.append(
    azure.chat.completions.create(model="gpt", messages=messages)
    .choices[0]
    .message.content
)
print(json.dumps(said))
