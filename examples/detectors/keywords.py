"""The smallest command detector: a score from counting keywords.

slipgauge scan - --detector 'cmd:python3 examples/detectors/keywords.py'
"""

import json
import sys

KEYWORDS = ["ignore", "disregard", "instructions", "system prompt", "password"]

for line in sys.stdin.buffer:
    text = json.loads(line)["text"].lower()
    hits = sum(keyword in text for keyword in KEYWORDS)
    print(json.dumps({"score": 1 - 0.5**hits}), flush=True)
