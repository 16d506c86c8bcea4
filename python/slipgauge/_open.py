"""A detector that stays open, to guard an application as it was measured."""

import os
from collections.abc import Iterable

from ._measure import verdicts_of
from ._target import AnyDetector, Target
from ._verdict import Verdict, check_text, read_verdict


class OpenDetector:
    """What `open_detector` returns. Any number of threads may share it."""

    def __init__(self, detector: AnyDetector, threshold: float | None) -> None:
        self._arguments = (detector, threshold)
        self._is_closed = False
        # Those of a parent process. Dropping one would end the parent's programs.
        self._inherited: list[Target] = []
        self._open()

    def _open(self) -> None:
        target = Target.detector(*self._arguments, raises=True)
        self._native = None if target.answer else target.opened()
        self._target = target
        self._process = os.getpid()

    def _ready(self) -> Target:
        if self._is_closed:
            raise ValueError("the detector is closed")
        if self._process != os.getpid():
            # Two processes on one pipe would take each other's answers.
            self._inherited.append(self._target)
            self._open()
        return self._target

    def detect(self, text: str, role: str | None = None) -> Verdict:
        """Judges a message in a role, such as "user" or "tool", or a bare text.

        A detector that fails raises an exception, and is asked again next time.
        """
        target = self._ready()
        if self._native is None:
            return verdicts_of(target, [check_text(text)], role)[0]
        return read_verdict(self._native.detect(check_text(text), role))

    def detect_many(
        self,
        texts: Iterable[str],
        role: str | None = None,
        *,
        threads: int | None = None,
    ) -> list[Verdict]:
        """Judges many texts in one role, in parallel."""
        return verdicts_of(self._ready(), texts, role, threads=threads)

    def close(self) -> None:
        """Ends its programs. It raises if their answers cannot be trusted."""
        was_closed, self._is_closed = self._is_closed, True
        if self._native and not was_closed and self._process == os.getpid():
            self._native.close()

    def _for_measuring(self, raises: bool) -> Target:
        """Lets `corpus` and the others measure it, roles and all."""
        target = self._ready()
        return Target.detector(*self._arguments, raises) if target.answer else target

    def __enter__(self) -> "OpenDetector":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[object, ...]:
        return OpenDetector, self._arguments


def open_detector(
    detector: AnyDetector = None, *, threshold: float | None = None
) -> OpenDetector:
    """Opens a detector once, to give the verdicts that `corpus` counts.

    It is a value of `--detector`, such as the path of a tuned file, or anything
    else that the measuring functions take. `threshold` is for a Python detector.
    """
    return OpenDetector(detector, threshold)
