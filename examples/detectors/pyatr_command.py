"""ATR's own Python engine as a command detector.

    pip install pyatr
    slipgauge scan - --detector 'cmd:python3 pyatr_command.py [RULES_FOLDER]'

Without a folder, pyatr runs the rules that it bundles.
"""

import json
import sys

import pyatr

rules = sys.argv[1] if len(sys.argv) > 1 else None

for line in sys.stdin.buffer:
    findings = [
        {"rule_id": m.rule_id, "severity": m.severity, "category": m.tags["category"]}
        for m in pyatr.scan(json.loads(line)["text"], rules_dir=rules)
        if m.severity in ("medium", "high", "critical")
    ]
    print(json.dumps({"flagged": bool(findings), "findings": findings}), flush=True)
