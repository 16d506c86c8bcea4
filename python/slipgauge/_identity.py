"""Names a Python detector, so that tallies of two cannot be merged."""

import functools
import hashlib
import inspect
import re
from typing import Any

_MAX_DEPTH = 4


def identity(target: Any, **settings: object) -> dict[str, Any]:
    """Returns a name, and a hash of the code and plain settings behind it.

    A `version` attribute stands for all of those, for a detector whose
    attributes change as it runs, or whose settings cannot be seen from here.
    """
    named = target if hasattr(target, "__qualname__") else type(target)
    version = getattr(target, "version", None)
    if isinstance(version, str):
        settings["version"] = version
    else:
        outline = ascii(_outline(target, _MAX_DEPTH))
        settings["sha256"] = hashlib.sha256(outline.encode()).hexdigest()
    return {"name": named.__qualname__, "settings": {"kind": "python", **settings}}


def _outline(value: Any, depth: int) -> object:
    """Returns what tells a value from others, alike in every process."""
    if value is None or isinstance(value, str | bytes | int | float):
        return value
    if isinstance(value, re.Pattern):
        return value.pattern, value.flags
    if depth == 0:
        return None
    parts = [_outline(part, depth - 1) for part in _parts(value)]
    is_unordered = isinstance(value, set | frozenset)
    return type(value).__qualname__, sorted(parts, key=ascii) if is_unordered else parts


def _parts(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | set | frozenset):
        return list(value)
    if isinstance(value, dict):
        return [part for item in value.items() for part in item]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if inspect.iscode(value):
        return [value.co_code, *value.co_consts, *value.co_names]
    if inspect.isfunction(value):
        enclosed = inspect.getclosurevars(value).nonlocals
        return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed]
    if inspect.isroutine(value):
        return [value.__name__, getattr(value, "__self__", None)]
    if inspect.ismodule(value) or inspect.isclass(value):
        return [value.__name__]
    return _parts(dict(getattr(value, "__dict__", {})))
