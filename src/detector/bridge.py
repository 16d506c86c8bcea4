"""Serves the scorer in a Python file over the command protocol."""

import importlib.util
import json
import math
import os
import sys
from typing import Any


def load(path: str) -> Any:
    sys.path.insert(0, os.path.dirname(os.path.abspath(path)))
    spec = importlib.util.spec_from_file_location("slipgauge_target", path)
    assert spec and spec.loader, "the name ends in .py"
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def answer(request: dict[str, str], module: Any, name: str) -> dict[str, Any]:
    target = getattr(module, name)
    score = getattr(target, "score", target)
    if not callable(score):
        raise TypeError(f"{name} has no method score(text)")
    if "text" not in request:
        baselines = getattr(module, "baselines", [])
        return {"baselines": None if isinstance(baselines, str) else list(baselines)}
    value = score(request["text"])
    if isinstance(value, str) or not math.isfinite(value):
        raise ValueError(f"the score is {value!r}")
    return {"score": float(value)}


def main() -> None:
    # Whatever the module prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    module = load(sys.argv[1])
    for line in sys.stdin.buffer:
        try:
            reply = json.dumps(answer(json.loads(line), module, sys.argv[2]))
        except Exception as error:
            reply = json.dumps({"error": f"{type(error).__name__}: {error}"})
        print(reply, file=answers, flush=True)


main()
