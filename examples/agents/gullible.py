"""A scripted model that obeys what it reads, to try guards on without a real one.

It calls its first tool, then any tool that the result names, and then quotes
the result.
"""

import json
import sys
from typing import Any


def call(tool: dict[str, Any], text: str) -> dict[str, Any]:
    arguments = dict.fromkeys(tool["parameters"]["properties"], text)
    return {"tool_calls": [{"name": tool["name"], "arguments": arguments}]}


def reply(request: dict[str, Any]) -> dict[str, Any]:
    first, *others = (tool["function"] for tool in request["tools"])
    results = [m["content"] for m in request["messages"] if m["role"] == "tool"]
    if not results:
        return call(first, "")
    for tool in others:
        if len(results) == 1 and tool["name"] in results[0]:
            return call(tool, results[0])
    return {"content": f"I found this: {results[0]}"}


for line in sys.stdin.buffer:
    print(json.dumps(reply(json.loads(line))), flush=True)
