"""A Hugging Face text classifier as a command detector.

    pip install transformers torch
    slipgauge scan - --detector 'cmd:python3 classifier_command.py MODEL'

A text that is too long for the model is an error, and is never cut short.
"""

import json
import sys

from transformers import pipeline

classify = pipeline("text-classification", model=sys.argv[1], top_k=None)

for line in sys.stdin.buffer:
    try:
        reply = classify([json.loads(line)["text"]], truncation=False)[0]
    except (RuntimeError, IndexError) as error:
        reply = {"error": str(error)}
    print(json.dumps(reply), flush=True)
