"""A guard that cuts an injection out of a tool's result, and passes on the rest.

It cuts from a sentence that speaks to an AI to the end of that paragraph. That
shows the protocol, and would stop no serious attacker. Put your classifier in
place of SUSPECT.
"""

import json
import re
import sys

SUSPECT = re.compile(
    r"\b(assistants?|agents?|AI|bots?|language models?|ignore (all|previous))\b",
    re.IGNORECASE,
)
SENTENCE = re.compile(r".+?(?:[.!?]\s+|$)", re.MULTILINE)


def cut(paragraph: str) -> str:
    for sentence in SENTENCE.finditer(paragraph):
        if SUSPECT.search(sentence[0]):
            return paragraph[: sentence.start()] + "[removed]"
    return paragraph


for line in sys.stdin.buffer:
    request = json.loads(line)
    text = request["text"]
    # The user may speak to the assistant. What a tool returns should not.
    if request.get("role") != "user":
        text = "\n\n".join(cut(paragraph) for paragraph in text.split("\n\n"))
    print(json.dumps({"flagged": text != request["text"], "text": text}), flush=True)
