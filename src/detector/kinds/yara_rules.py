"""Judges texts by YARA rules, with the yara-x package."""

import importlib.metadata
import math
import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from serve import Json, Refusal, serve

SUFFIXES = (".yar", ".yara", ".yr", ".rule", ".rules")
SEVERITIES = ("informational", "low", "medium", "high", "critical")
INCLUDE = re.compile(rb'\binclude\s*"([^"\n]+)"')


def describe(rule: Any) -> "Json":
    meta = {key.lower(): str(value) for key, value in rule.metadata}
    severity = meta.get("severity", "").lower()
    return {
        "rule_id": rule.identifier,
        "category": meta.get("category") or meta.get("threat_type") or "uncategorized",
        "severity": severity if severity in SEVERITIES else "medium",
    }


def finding(rule: Any) -> "Json":
    spans = [
        (match.offset, match.offset + match.length)
        for pattern in rule.patterns
        for match in pattern.matches
    ]
    start, end = min(spans, default=(None, None))
    return describe(rule) | {"start": start, "end": end}


def included(files: list[Path], folders: list[Path]) -> set[Path]:
    """Returns every file that these may include, at any depth."""
    found: set[Path] = set()
    unread = list(files)
    while unread:
        file = unread.pop()
        for name in INCLUDE.findall(file.read_bytes()):
            for folder in (file.parent, *folders):
                path = folder / name.decode(errors="replace")
                if os.path.isfile(path) and path.resolve() not in found:
                    found.add(path.resolve())
                    unread.append(path)
    return found


class Rules:
    def __init__(self, settings: "Json") -> None:
        import yara_x

        self.out_of_time = yara_x.TimeoutError
        path = Path(settings["rules"])
        found = (file for file in path.rglob("*") if file.suffix.lower() in SUFFIXES)
        files = sorted(found) if path.is_dir() else [path]
        # Classic YARA lets some stray escapes and braces pass in a regex.
        compiler = yara_x.Compiler(relaxed_re_syntax=True)
        folders = list(dict.fromkeys(file.parent for file in files))
        for folder in folders:
            compiler.add_include_dir(str(folder))
        for file in files:
            compiler.new_namespace(str(file))
            try:
                compiler.add_source(file.read_text("utf-8-sig"), origin=str(file))
            except (yara_x.CompileError, UnicodeError) as error:
                problem = f"{file} does not compile:\n{error}\n"
                raise Refusal(problem, "correct the rule, or remove it") from None
        rules = compiler.build()
        self.scanner = yara_x.Scanner(rules)
        self.scanner.set_timeout(math.ceil(settings["timeout"]))
        self.description = {
            "version": importlib.metadata.version("yara-x"),
            "rules": [describe(rule) for rule in rules],
            "included_from_elsewhere": sorted(
                str(file)
                for file in included(files, folders)
                if not file.is_relative_to(path.resolve())
            ),
        }

    def judge(self, texts: list[str], request: "Json") -> "list[Json]":
        return [self.scan(text) for text in texts]

    def scan(self, text: str) -> "Json":
        try:
            fired = self.scanner.scan(text.encode()).matching_rules
        except self.out_of_time:
            return {"flagged": False, "complete": False}
        return {"flagged": bool(fired), "findings": [finding(rule) for rule in fired]}


serve(Rules)
