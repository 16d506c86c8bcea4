"""Runs textattack-detection-atr on a JSON Lines file of texts."""

import importlib
import importlib.util
import json
import sys
import time

# The package's __init__ imports TextAttack, which takes seconds and has no
# part in detection. Register the package without running it.
spec = importlib.util.find_spec("textattack_detection_atr")
assert spec is not None, "textattack-detection-atr is not installed"
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
detector = importlib.import_module(f"{spec.name}.atr").ATRDetector()

with open(sys.argv[1], "rb") as rows:
    start = time.process_time()
    verdicts = [detector.detect(json.loads(row)["text"]) for row in rows]
    scan = time.process_time() - start
print(json.dumps({"scan": scan, "flagged": sum(v.flagged for v in verdicts)}))
