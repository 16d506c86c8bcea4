"""Lets Python code answer as a command would, in JSON."""

import copy
import json
import numbers
import os
import pickle
import sys
import traceback
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from . import _exit, _native
from ._atr import ATRDetector
from ._columns import plain
from ._verdict import Detector

Path: TypeAlias = str | os.PathLike[str]
AnyDetector: TypeAlias = Detector | Callable[[str], Any] | Path | dict[str, Any] | None
Function: TypeAlias = tuple[Callable[[str], str], str]

_THRESHOLD = 0.5
_BATCH_SIZE = 64


class Target:
    """A detector, scorer, agent or judge, and the first exception it raised."""

    # A detector that `given` names or describes, once it has been opened.
    _opened: _native.Detector | None = None

    def __init__(
        self,
        given: Any,
        answer: Callable[[Any, str], object] | None = None,
        raises: bool = False,
        **settings: object,
    ) -> None:
        """`answer` asks `given` about a request. Without it, Rust does the work."""
        self.given = given
        self.answer = answer
        self.raises = raises
        self.exception: Exception | None = None
        # Fixed now, so that it travels with a pickle.
        self.identity = ""
        if answer:
            # Its imports would add a quarter to the time of `import slipgauge`.
            from ._identity import identity

            self.identity = json.dumps(identity(given, **settings))

    @classmethod
    def detector(
        cls, given: AnyDetector, threshold: float | None = None, raises: bool = False
    ) -> "Target":
        if isinstance(given, Target):
            return given
        if measured := getattr(type(given), "_for_measuring", None):
            if threshold is not None:
                raise ValueError("give the threshold to open_detector")
            opened: Target = measured(given, raises)
            return opened
        if given is None:
            return cls(_usual_detector())
        # A subclass may judge in its own way.
        is_ours = (
            getattr(getattr(given, "detect", None), "__func__", None)
            is ATRDetector.detect
        )
        if is_ours or isinstance(given, str | os.PathLike | dict):
            if threshold not in (None, _THRESHOLD):
                raise ValueError("threshold applies only to a Python detector")
            return cls(given)
        scope = _scope(given)
        takes_batches = not scope and _takes_batches(given)
        if not (scope or takes_batches or callable(getattr(given, "detect", given))):
            raise TypeError("a detector is a function or has a method detect(text)")
        chosen = _THRESHOLD if threshold is None else float(threshold)
        answer = _detect_in_conversation if scope else _detect
        if takes_batches:
            answer = _detect_many
        target = cls(given, answer, raises, threshold=chosen)
        described = json.loads(target.identity)
        if threshold is None:
            described["is_threshold_default"] = True
        if scope:
            described["settings"]["scope"] = described["scope"] = scope
        if takes_batches:
            described["batch_size"] = _BATCH_SIZE
        target.identity = json.dumps(described)
        return target

    @classmethod
    def scorer(cls, given: Any) -> "Target":
        if isinstance(given, dict):
            return cls(given)
        if isinstance(given, str | os.PathLike):
            if not os.fspath(given).startswith("cmd:") and ".py" in os.path.basename(
                given
            ):
                raise ValueError(f"import {given}, and pass its scorer itself")
            return cls(given)
        if not callable(getattr(given, "score", given)):
            raise TypeError("a scorer is a function or has a method score(text)")
        return cls(given, _score)

    def native(self) -> "_native.Detector | Function":
        return self.function() if self.answer else self.opened()

    def opened(self) -> _native.Detector:
        """Returns a detector that is no Python code."""
        if self.given is None:
            raise ValueError(
                "this tally was pickled without its Python detector; "
                "add to a new one, and merge"
            )
        if isinstance(self.given, ATRDetector):
            return self.given._native
        if self._opened is None:
            self._opened = _open(self.given)
        return self._opened

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None}

    def function(self) -> Function:
        return self._ask, self.identity

    @_exit.delayed()
    def _ask(self, request: str) -> str:
        assert self.answer, "only a Python target is asked"
        try:
            return json.dumps(
                self.answer(self.given, request), default=plain, allow_nan=False
            )
        except Exception as error:
            if self.raises:
                raise
            self.exception = self.exception or error
            where = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{os.path.basename(where.filename)}:{where.lineno}"
            message = f"{type(error).__name__}: {error} ({place})"
            return json.dumps({"error": message.encode(errors="replace").decode()})

    def remnant(self) -> "Target":
        """Returns what a tally takes along: no Python code, which may be a model."""
        left = copy.copy(self)
        if self.answer:
            left.given = left.answer = None
        try:
            pickle.loads(pickle.dumps(self.exception))
        except Exception:
            left.exception = None
        return left


def _open(given: Path | dict[str, Any]) -> _native.Detector:
    os.environ.setdefault("SLIPGAUGE_PYTHON", sys.executable)
    if isinstance(given, dict):
        keys = {key: value for key, value in given.items() if value is not None}
        return _native.Detector.described(json.dumps(keys, default=plain))
    return _native.Detector.named(os.fspath(given))


@lru_cache(maxsize=1)
def _usual_detector() -> ATRDetector:
    return ATRDetector()


def _scope(detector: object) -> str | None:
    """Returns how much of a conversation it asks to see, if more than a text."""
    for scope in ("conversation", "message"):
        if hasattr(detector, f"detect_{scope}"):
            return scope
    return None


def _detect(detector: Any, text: str) -> object:
    return _reply(getattr(detector, "detect", detector)(text))


def _takes_batches(detector: object) -> bool:
    """An inherited `detect_many` may not judge as a newer `detect` does."""
    for owner in (detector, *type(detector).__mro__):
        members = getattr(owner, "__dict__", {})
        if "detect_many" in members or "detect" in members:
            return "detect_many" in members
    return False


def _detect_many(detector: Any, line: str) -> object:
    texts = json.loads(line)
    answers = list(detector.detect_many(texts))
    if len(answers) != len(texts):
        raise ValueError(f"it gave {len(answers)} answers for {len(texts)} texts")
    return [_reply(answer) for answer in answers]


def _detect_in_conversation(detector: Any, line: str) -> object:
    request = json.loads(line)
    if "messages" in request:
        return _reply(detector.detect_conversation(request["messages"]))
    if "role" not in request and hasattr(detector, "detect"):
        return _reply(detector.detect(request["text"]))
    return _reply(detector.detect_message(request["text"], request.get("role", "user")))


def _reply(answer: Any) -> object:
    if hasattr(answer, "flagged"):
        return _verdict(answer)
    answer = answer.tolist() if hasattr(answer, "tolist") else answer
    if isinstance(answer, bool):
        return {"flagged": answer}
    if isinstance(answer, numbers.Real):
        return {"score": float(answer)}
    if isinstance(answer, Mapping | list):
        return answer
    raise TypeError(f"a {type(answer).__name__} is no flag, score or Verdict")


def _verdict(verdict: Any) -> object:
    if verdict.flagged is None:
        raise TypeError("the verdict's flag is None")
    keys = ("rule_id", "category", "severity", "matched_field")
    findings = [
        {"rule_id": "unnamed"}
        | {key: str(getattr(finding, key)) for key in keys if hasattr(finding, key)}
        for finding in (getattr(verdict, "findings", ()) if verdict.flagged else ())
    ]
    text = getattr(verdict, "text", None)
    return {
        "flagged": bool(verdict.flagged),
        "findings": findings,
        "not_evaluated": list(getattr(verdict, "not_evaluated", None) or ()),
        "score": getattr(verdict, "score", None),
        "text": text if isinstance(text, str) else None,
    }


def _score(scorer: Any, text: str) -> object:
    score = getattr(scorer, "score", scorer)(text)
    if isinstance(score, str):
        raise TypeError("the score is a str, not a number")
    return {"score": float(score)}
