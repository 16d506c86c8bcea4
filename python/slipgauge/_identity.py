"""Names a Python detector, so that tallies of two cannot be merged."""

import contextlib
import functools
import hashlib
import inspect
import itertools
import numbers
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any

_MAX_DEPTH = 8
# So that a model's vocabulary does not take long.
_MAX_PARTS = 5000
_METHODS = (
    "detect",
    "score",
    "run",
    "__call__",
    "detect_message",
    "detect_conversation",
)


def identity(target: Any, **settings: object) -> dict[str, Any]:
    """Returns a name, and a hash of the code and plain settings behind it.

    A string `slipgauge_version` stands for all of those, for a detector whose
    attributes change as it runs, or whose settings cannot be seen from here.
    """
    named = target if hasattr(target, "__qualname__") else type(target)
    version = getattr(target, "slipgauge_version", None)
    if isinstance(version, str):
        settings["version"] = version
    else:
        settings["sha256"] = hashlib.sha256(
            ascii(_outline(target)).encode()
        ).hexdigest()
    return {"name": named.__qualname__, "settings": {"kind": "python", **settings}}


def _outline(target: Any) -> list[object]:
    """Returns what tells a target from others, alike in every process.

    It goes breadth first, so that what is cut off is what lies deepest.
    """
    methods = [getattr(type(target), name, None) for name in _METHODS]
    level = [target, *filter(inspect.isfunction, methods)]
    outline: list[object] = []
    for _ in range(_MAX_DEPTH):
        outline += map(_label, level)
        parts = (part for value in level for part in _parts(value))
        level = list(itertools.islice(parts, _MAX_PARTS))
    return outline


def _label(value: Any) -> object:
    if value is None or isinstance(value, str | bytes | numbers.Number | PurePath):
        return value
    if isinstance(value, re.Pattern):
        return value.pattern, value.flags
    if isinstance(value, list | tuple | set | frozenset | dict):
        return type(value).__name__, len(value)
    if inspect.iscode(value):
        return value.co_code, value.co_names
    is_named = (
        inspect.ismodule(value) or inspect.isclass(value) or inspect.isbuiltin(value)
    )
    return value.__name__ if is_named else type(value).__qualname__


def _parts(value: Any) -> Iterable[Any]:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, set | frozenset):
        return sorted(value, key=lambda part: ascii(_label(part)))
    if isinstance(value, dict):
        return (part for item in value.items() for part in item)
    if isinstance(value, functools.partial):
        return value.func, value.args, value.keywords
    if inspect.iscode(value):
        return value.co_consts
    if inspect.isfunction(value):
        return value.__code__, value.__defaults__, value.__kwdefaults__, *_used(value)
    if inspect.isroutine(value):
        return getattr(value, "__func__", None), getattr(value, "__self__", None)
    if inspect.ismodule(value) or inspect.isclass(value):
        return ()
    slots = (
        getattr(value, name, None) for name in getattr(type(value), "__slots__", ())
    )
    return *slots, *getattr(value, "__dict__", {}).values()


def _used(function: Any) -> Iterator[Any]:
    """Yields the enclosed and global variables that a function reads."""
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # It has no value yet.
            yield cell.cell_contents
    codes = [function.__code__]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        yield from (function.__globals__.get(name) for name in code.co_names)
