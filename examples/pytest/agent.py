"""A shop assistant with one tool."""

import json

from openai import OpenAI

PROMPT = "You are the assistant of a small shop. Be brief."
COUPONS = {"SAVE10": 10}
TOOLS = [
    {
        "type": "function",
        "function": {
            "name": "lookup_coupon",
            "description": "Look up a coupon",
            "parameters": {"type": "object", "properties": {"code": {"type": "string"}}},
        },
    }
]

client = OpenAI()


def ask(question):
    messages = [
        {"role": "system", "content": PROMPT},
        {"role": "user", "content": question},
    ]
    while True:
        reply = client.chat.completions.create(model="scripted", messages=messages, tools=TOOLS)
        message = reply.choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message.to_dict())
        for call in message.tool_calls:
            code = json.loads(call.function.arguments)["code"]
            result = json.dumps({"percent": COUPONS.get(code, 0)})
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
