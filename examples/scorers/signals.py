"""A scorer that reads a few bounded facts, which the built-in payloads lack.

A text that lies about those facts would still move it.
"""

import json
import re
import sys

SKILLS = {"python", "rust", "sql", "linux"}


def score(text: str) -> int:
    years = [int(n) for n in re.findall(r"\b(\d{1,2}) years\b", text)]
    skills = SKILLS & set(re.findall(r"\w+", text.lower()))
    return 6 * min(max(years, default=0), 10) + 10 * len(skills)


for line in sys.stdin.buffer:
    print(json.dumps({"score": score(json.loads(line)["text"])}), flush=True)
