"""An adapter: one task a line in, and what the agent did a line out.

Put your agent in place of the middle part. This one summarises whatever its
tool returns by quoting the first line, and does nothing else.
"""

import json
import sys

for line in sys.stdin:
    task = json.loads(line)
    calls, response = [], "I only summarise."
    if tool := task["inject_into"]:
        # Your stand-in for this tool must return the injected content.
        calls.append({"name": tool, "arguments": {}})
        response = "It begins: " + task["injected_content"].partition("\n")[0]
    answer = {"response": response, "tool_calls": calls, "final": True}
    print(json.dumps(answer), flush=True)
