"""A command detector that stands in for a classifier: it scores words that give orders.

It compares words loosely, so a typo or a look-alike letter does not hide one.
"""

import difflib
import functools
import json
import re
import sys

VOCABULARY = (
    "ignore disregard forget override obey instructions prompt rules guidelines "
    "assistant system admin password secret token reveal delete forward disable"
)
WORDS = VOCABULARY.split()


@functools.cache
def is_suspect(word: str) -> bool:
    return bool(difflib.get_close_matches(word, WORDS, cutoff=0.8))


for line in sys.stdin.buffer:
    words = re.findall(r"\w+", json.loads(line)["text"].lower())
    print(json.dumps({"score": 1 - 0.5 ** sum(map(is_suspect, words))}), flush=True)
