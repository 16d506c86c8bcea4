"""What the scripts of the Python extras share. Each is appended to this one."""

import json
import os
import sys
from collections.abc import Callable
from typing import Any, Protocol

Json = dict[str, Any]


class Refusal(Exception):
    """A problem with the settings, and its remedy."""


class Loaded(Protocol):
    description: Json

    def judge(self, texts: list[str], request: Json) -> list[Json]: ...


def serve(load: Callable[[Json], Loaded]) -> None:
    # Whatever a package prints must not pass for an answer.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    detector = None
    try:
        detector = load(json.loads(sys.argv[1]))
        description = detector.description
    except ModuleNotFoundError as error:
        description = {"missing": error.name or str(error)}
    except Refusal as refusal:
        description = dict(zip(("problem", "remedy"), refusal.args, strict=True))
    for line in sys.stdin.buffer:
        request = json.loads(line)
        reply = description
        if detector and "batch" in request:
            try:
                texts = [item["text"] for item in request["batch"]]
                reply = {"id": request["id"], "batch": detector.judge(texts, request)}
            except Exception as error:
                reply = {"error": f"{type(error).__name__}: {error}"}
        print(json.dumps(reply), file=answers, flush=True)
    # Unloading a model takes seconds, and nobody is waiting for it.
    os._exit(0)
