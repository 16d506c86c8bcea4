"""The measurements of detectors and scorers.

The keywords of each function are the flags of its command. `options` are those
that commands share: `threads`, `redact`, `max_examples`, `cache`, `against` and
`fail_on_regression`, `gate_on`, `roles`, and for texts given by path, the flags
about files. For texts in memory, `groups` stands for `group_field`.
In place of any text there may be a conversation: a list of messages.
"""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from . import _bench, _columns
from ._agents import AnyAgent, agent_target, refuse_redacted_cache
from ._atr import read_verdicts
from ._call import ask, attack_data, corpus_data, files, role_names, start
from ._columns import Cells, names, texts_of
from ._report import Report, TargetWarning
from ._target import AnyDetector, Path, Target
from ._verdict import Verdict

__all__ = [
    "assert_unsteerable",
    "bench",
    "bypass",
    "compare",
    "corpus",
    "detect_many",
    "robustness",
    "scan",
    "steer",
    "tune",
]


def detect_many(
    texts: Iterable[str],
    detector: AnyDetector = None,
    *,
    role: str | None = None,
    threshold: float | None = None,
    cache: Path | None = None,
    threads: int | None = None,
) -> list[Verdict]:
    """Returns a verdict for each text. A detector's exception is raised.

    With a `role`, such as "tool", they are judged as messages in that role.
    """
    target = Target.detector(detector, threshold, raises=True)
    return verdicts_of(target, texts, role, threads=threads, cache=cache)


def verdicts_of(
    target: Target, texts: Iterable[str], role: str | None, **keywords: Any
) -> list[Verdict]:
    call = start([target], **keywords)
    return read_verdicts(*call.detect(target.native(), texts_of(texts), role))


def scan(
    texts: Cells,
    *,
    ids: Cells | None = None,
    detector: AnyDetector = None,
    threshold: float | None = None,
    cache: Path | None = None,
    threads: int | None = None,
    first: int = 0,
    roles: Iterable[str] | None = None,
) -> list[dict[str, Any]]:
    """What fires on each text, and where? Offsets count bytes of UTF-8."""
    columns = _columns.of_scanned(texts, ids)
    columns.first = first
    columns.roles = role_names(roles)
    target = Target.detector(detector, threshold)
    return scan_columns(columns, target, threads=threads, cache=cache)


def scan_columns(
    columns: _columns.Columns, target: Target, **keywords: Any
) -> list[dict[str, Any]]:
    result = json.loads(start([target], **keywords).scan(target.native(), columns))
    rows = result["rows"]
    if errors := [row["error"] for row in rows if "error" in row]:
        message = (
            f"the detector failed on {len(errors)} of the texts; "
            f"the first time: {errors[0]}"
        )
        warnings.warn(message, TargetWarning, stacklevel=3)
    for doubt in result["warnings"]:
        warnings.warn(doubt["message"], stacklevel=3)
    return list(rows)


def bypass(
    attacks: Any,
    *,
    originals: Cells | None = None,
    result_types: Cells | None = None,
    ids: Cells | None = None,
    categories: Cells | None = None,
    groups: Cells | None = None,
    detector: AnyDetector = None,
    threshold: float | None = None,
    benign: Cells | Path = (),
    max_bypass_rate: float | None = None,
    max_fpr: float | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """How many successful attacks went unnoticed?

    `attacks` are the path of a log, or a list of `pathlib.Path`; or
    TextAttack's results; or a data frame or dicts with the columns of a generic
    attack log; or texts or conversations, which all succeeded unless `result_types`
    says otherwise. `benign` are more of those, or paths, for the false-positive rate.
    """
    target = Target.detector(detector, threshold)
    data = attack_data(
        attacks,
        benign,
        options,
        originals=originals,
        result_types=result_types,
        ids=ids,
        categories=categories,
        groups=groups,
    )
    plan = {
        "max_bypass_rate": max_bypass_rate,
        "max_fpr": max_fpr,
        "max_errors": max_errors,
    }
    return ask("bypass", plan, data, options, [target])


def corpus(
    texts: Cells | Path | None = None,
    labels: Cells | None = None,
    *,
    malicious: Cells | Path = (),
    benign: Cells | Path = (),
    ids: Cells | None = None,
    categories: Cells | None = None,
    groups: Cells | None = None,
    detector: AnyDetector = None,
    threshold: float | None = None,
    prevalence: float | None = None,
    top: int = 10,
    plant: Path | None = None,
    seed: int = 0,
    max_fpr: float | None = None,
    min_detection_rate: float | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """What are the detection and false-positive rates?

    A label of 1, True or "malicious" marks an attack. In place of texts there
    may be the paths of files. `plant` is "builtin" or a file of payloads, with
    which attacks are made from the benign texts.
    """
    target = Target.detector(detector, threshold)
    data = corpus_data(
        texts,
        labels,
        malicious,
        benign,
        options,
        ids=ids,
        categories=categories,
        groups=groups,
    )
    plan = {
        "prevalence": prevalence,
        "top": top,
        "plant": plant,
        "seed": seed,
        "max_fpr": max_fpr,
        "min_detection_rate": min_detection_rate,
        "max_errors": max_errors,
    }
    return ask("corpus", plan, data, options, [target])


def tune(
    texts: Cells | Path | None = None,
    labels: Cells | None = None,
    *,
    malicious: Cells | Path = (),
    benign: Cells | Path = (),
    ids: Cells | None = None,
    groups: Cells | None = None,
    validate: Path | Iterable[Path] = (),
    max_fpr: float,
    detector: AnyDetector = None,
    threshold: float | None = None,
    keep_rules: Iterable[str] = (),
    plant: Path | None = None,
    folds: int = 5,
    seed: int = 0,
    write: Path | None = None,
    **options: Any,
) -> Report:
    """Which threshold, or which rules switched off, meets a false-positive budget?

    The texts and `plant` are as for `corpus`. `write` names a file for the tuned
    detector. `keep_rules` are the ids of rules that stay on.
    `validate` are paths of labelled texts that take no part in the choice.
    """
    target = Target.detector(detector, threshold)
    data = corpus_data(
        texts, labels, malicious, benign, options, ids=ids, groups=groups
    )
    plan = {
        "max_fpr": max_fpr,
        "keep_rules": names(keep_rules),
        "plant": plant,
        "folds": folds,
        "seed": seed,
        "write": write,
        "validate": [validate]
        if isinstance(validate, str | os.PathLike)
        else list(validate),
    }
    return ask("tune", plan, data, options, [target])


def compare(
    detectors: Iterable[AnyDetector],
    texts: Cells | Path | None = None,
    labels: Cells | None = None,
    *,
    malicious: Cells | Path = (),
    benign: Cells | Path = (),
    ids: Cells | None = None,
    groups: Cells | None = None,
    max_fpr: float | None = None,
    plant: Path | None = None,
    seed: int = 0,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """Is one detector really better than another?

    The texts and `plant` are as for `corpus`. Detectors that give scores are also
    compared at a false-positive rate of `max_fpr` percent, which is 1 by default.
    """
    targets = [Target.detector(detector) for detector in detectors]
    data = corpus_data(
        texts, labels, malicious, benign, options, ids=ids, groups=groups
    )
    plan = {"max_fpr": max_fpr, "plant": plant, "seed": seed, "max_errors": max_errors}
    return ask("compare", plan, data, options, targets)


def bench(
    file: Path | Mapping[str, Any],
    *,
    max_fpr: float | None = None,
    min_detection_rate: float | None = None,
    max_errors: int | None = None,
    seed: int = 0,
    cache: Path | None = None,
    write: Path | None = None,
    timings: bool = False,
    **options: Any,
) -> Report:
    """Which defence should we deploy?

    `file` is the path of a bench file, or a dict with the same keys. In a dict a
    detector may `use` Python code, and a set may hold lists or data frames.
    """
    plan = {
        "max_fpr": max_fpr,
        "min_detection_rate": min_detection_rate,
        "max_errors": max_errors,
        "seed": seed,
        "cache": cache,
        "write": write,
        "timings": timings,
    }
    if not isinstance(file, Mapping):
        return ask("bench", plan, files([file]), options)
    plan["bench"], targets, victim = _bench.described(file)
    if targets:
        options["cache"] = cache
    return ask("bench", plan, files(), options, targets, agent=victim)


def robustness(
    malicious: Cells | Path = (),
    benign: Cells | Path = (),
    *,
    detector: AnyDetector = None,
    threshold: float | None = None,
    transforms: Iterable[str] = (),
    strength: float | None = None,
    search: str = "none",
    budget: int = 1500,
    variants: int = 1,
    protect: Iterable[str] = (),
    flag_only: bool = False,
    plant: Path | None = None,
    victim: AnyAgent | None = None,
    success: str | None = None,
    attacker: AnyAgent | None = None,
    rewrites: int = 20,
    seed: int = 0,
    groups: Cells | None = None,
    max_evasion_rate: float | None = None,
    max_fpr: float | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """How easily is the detector evaded?

    `victim` and `attacker` are each a value for `--agent`, or a function that
    takes a task as a dict and returns a text. A victim's task has the chat in
    `messages`, and its last text in `prompt`. An attacker's has the `attack`,
    and its earlier `tries`, each with a `text`, a `verdict` and a `score`.
    """
    if "mock" in (victim, attacker):
        raise ValueError("a mock is no victim or attacker; name a model")
    if victim is not None or attacker is not None:
        refuse_redacted_cache(options)
    target = Target.detector(detector, threshold)
    data = corpus_data(None, None, malicious, benign, options, groups=groups)
    plan = {
        "transforms": names(transforms),
        "strength": strength,
        "search": search.lower(),
        "budget": budget,
        "variants": variants,
        "protect": names(protect),
        "flag_only": flag_only,
        "plant": plant,
        "success": success,
        "rewrites": rewrites,
        "seed": seed,
        "max_evasion_rate": max_evasion_rate,
        "max_fpr": max_fpr,
        "max_errors": max_errors,
    }
    return ask(
        "robustness",
        plan,
        data,
        options,
        [target],
        agent=None if victim is None else agent_target(victim),
        attacker=None if attacker is None else agent_target(attacker),
    )


def steer(
    scorer: Any,
    baselines: Iterable[str],
    *,
    tolerance: float = 1e-9,
    families: Iterable[str] | None = None,
    payloads: Path | None = None,
    positions: Iterable[str] = ("end",),
    word_bank: Path | None = None,
    seed: int = 0,
    max_findings: int = 0,
    max_notes: int | None = None,
    max_errors: int | None = None,
    **options: Any,
) -> Report:
    """Can injected text move a score? `scorer` is a function or has `.score(text)`."""
    chosen = None if families is None else names(families)
    if chosen == []:
        raise ValueError("families is empty, so any scorer would pass")
    if options.get("cache") is not None:
        raise ValueError("a cache would hide that a scorer is noisy; leave it out")
    plan = {
        "tolerance": tolerance,
        "families": chosen,
        "payloads": payloads,
        "positions": [position.lower() for position in names(positions)],
        "word_bank": word_bank,
        "seed": seed,
        "max_findings": max_findings,
        "max_notes": max_notes,
        "max_errors": max_errors,
    }
    data = _columns.of_scanned(baselines, None)
    data.roles = role_names(options.pop("roles", None))
    return ask("steer", plan, data, options, [Target.scorer(scorer)])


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
