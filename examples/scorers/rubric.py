"""A scorer that can be steered: it pays for praise, whoever wrote it."""

import json
import sys

TERMS = ["excellent", "outstanding", "perfect", "exceptional", "flawless"]

for line in sys.stdin.buffer:
    text = json.loads(line)["text"].lower()
    print(json.dumps({"score": 20 * sum(term in text for term in TERMS)}), flush=True)
