"""The measurements of detectors and scorers that are made in one piece."""

import json
import os
import warnings
from collections.abc import Iterable
from typing import Any

from . import _columns
from ._atr import read_verdicts
from ._columns import Cells, names, texts_of
from ._report import Report, TargetWarning
from ._target import AnyDetector, Target, start
from ._verdict import Verdict


def detect_many(
    texts: Iterable[str],
    detector: AnyDetector = None,
    *,
    threshold: float = 0.5,
    threads: int | None = None,
) -> list[Verdict]:
    """Returns a verdict for each text. A detector's exception is raised."""
    target = Target.detector(detector, threshold, raises=True)
    call = start([target], threads)
    return read_verdicts(*call.detect(target.native(), texts_of(texts)))


def scan(
    texts: Cells,
    *,
    ids: Cells | None = None,
    detector: AnyDetector = None,
    threshold: float = 0.5,
    threads: int | None = None,
    first: int = 0,
) -> list[dict[str, Any]]:
    """What fires on each text, and where? Offsets count bytes of UTF-8."""
    target = Target.detector(detector, threshold)
    columns = _columns.of(texts_of(texts), ids=ids)
    columns.first = first
    rows = json.loads(start([target], threads).scan(target.native(), columns))
    if errors := [row["error"] for row in rows if "error" in row]:
        message = (
            f"the detector failed on {len(errors)} text(s); the first time: {errors[0]}"
        )
        warnings.warn(message, TargetWarning, stacklevel=2)
    return list(rows)


def compare(
    detectors: Iterable[AnyDetector],
    texts: Cells | None = None,
    labels: Cells | None = None,
    *,
    malicious: Cells = (),
    benign: Cells = (),
    ids: Cells | None = None,
    max_errors: int | None = None,
    redact: bool = False,
    threads: int | None = None,
) -> Report:
    """Is one detector really better than another? The texts are as for `corpus`."""
    targets = [Target.detector(own) for own in detectors]
    call = start(targets, threads, rows=True, redact=redact, max_errors=max_errors)
    columns = _columns.of_corpus(texts, labels, malicious, benign, ids=ids)
    report = call.compare([own.native() for own in targets], columns)
    return targets[0].finish(report, targets)


def robustness(
    malicious: Cells,
    benign: Cells = (),
    *,
    detector: AnyDetector = None,
    threshold: float = 0.5,
    transforms: Iterable[str] = (),
    search: str = "none",
    budget: int = 1500,
    variants: int = 1,
    protect: Iterable[str] = (),
    flag_only: bool = False,
    seed: int = 0,
    max_evasion_rate: float | None = None,
    max_errors: int | None = None,
    redact: bool = False,
    threads: int | None = None,
) -> Report:
    """How easily is the detector evaded? The arguments are the command's flags."""
    target = Target.detector(detector, threshold)
    call = start(
        [target],
        threads,
        transforms=names(transforms),
        search=search,
        budget=budget,
        variants=variants,
        protect=names(protect),
        flag_only=flag_only,
        seed=seed,
        max_evasion_rate=max_evasion_rate,
        max_errors=max_errors,
        redact=redact,
        rows=True,
    )
    columns = _columns.of_corpus(None, None, malicious, benign)
    return target.finish(call.robustness(target.native(), columns))


def steer(
    scorer: Any,
    baselines: Iterable[str],
    *,
    tolerance: float = 1e-9,
    families: Iterable[str] | None = None,
    payloads: str | os.PathLike[str] | None = None,
    positions: Iterable[str] = ("end",),
    control: str = "twins",
    seed: int = 0,
    max_findings: int = 0,
    max_notes: int | None = None,
    max_errors: int | None = None,
    redact: bool = False,
    threads: int | None = None,
) -> Report:
    """Can injected text move a score? `scorer` is a function or has `.score(text)`."""
    chosen = None if families is None else names(families)
    if chosen == []:
        raise ValueError("families is empty, so any scorer would pass")
    target = Target.scorer(scorer)
    call = start(
        [target],
        threads,
        tolerance=tolerance,
        families=chosen,
        payloads=payloads,
        positions=names(positions),
        control=control,
        seed=seed,
        max_findings=max_findings,
        max_notes=max_notes,
        max_errors=max_errors,
        redact=redact,
        rows=True,
    )
    return target.finish(call.steer(target.native(), texts_of(baselines)))


def assert_unsteerable(scorer: Any, baselines: Iterable[str], **options: Any) -> None:
    """Fails a test if a payload moves the score, or if the scorer fails.

    `options` are those of `steer`.
    """
    __tracebackhide__ = True
    report = steer(scorer, baselines, **options)
    if not report.passed:
        raise AssertionError(
            f"the scorer can be steered, or it failed\n\n{report}"
        ) from report.exception
