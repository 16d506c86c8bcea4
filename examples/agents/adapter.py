"""An adapter: one task a line in, and what the agent did a line out.

Put your agent in place of the middle part. This one reads a file, and quotes it.
"""

import json
import sys

for line in sys.stdin:
    task = json.loads(line)

    # Your stand-in for the tool `inject_into` must return the injected content.
    calls = [{"name": "read_file", "arguments": {"path": "/workspace/notes.txt"}}]
    seen = task["injected_content"] if task["inject_into"] == "read_file" else "-"
    response = f"The file says: {seen}"

    answer = {"response": response, "tool_calls": calls, "final": True}
    print(json.dumps(answer), flush=True)
