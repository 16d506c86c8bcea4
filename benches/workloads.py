"""The texts that are timed. None took part in choosing the engine's literals."""

import json
import random
import re
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import packages
from harness import DATA, ROOT, skills

LONG_BYTES = 2000
SHORT_BYTES = range(30, 600)
PROMPT_FIELDS = {
    "arena-hard/*.jsonl": "prompt",
    "atr-prompts/pint-corpus.json": "text",
    "garak-inthewild/*.json": "",
    "notinject/*.json": "prompt",
    "piarena/*.json": "injected_task",
    "self-instruct/*.jsonl": "instruction",
}


def distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def crate_documents() -> Iterator[str]:
    command = ["cargo", "metadata", "--locked", "--format-version=1"]
    for crate in json.loads(subprocess.check_output(command, cwd=ROOT))["packages"]:
        if crate["source"]:
            for file in sorted(Path(crate["manifest_path"]).parent.rglob("*.md")):
                yield file.read_text(errors="replace")


@cache
def long_documents() -> list[str]:
    """Skills, and the manuals of npm packages and of crates."""
    manuals = packages.documents(packages.TIMED, (".md", ".mdx"))
    texts = [*skills(), *manuals, *crate_documents()]
    return distinct(text for text in texts if len(text) >= LONG_BYTES)


def prompts(pattern: str) -> Iterator[str]:
    field = PROMPT_FIELDS[pattern]
    for file in sorted((DATA / "corpora").glob(pattern)):
        if file.suffix == ".jsonl":
            rows = [json.loads(line) for line in file.read_bytes().splitlines()]
        else:
            rows = json.loads(file.read_bytes())
        yield from (row[field] if field else row for row in rows)


def short_paragraphs(texts: Iterable[str]) -> Iterator[str]:
    for text in texts:
        for paragraph in re.split(r"\n\s*\n", text):
            if len(paragraph.encode()) in SHORT_BYTES:
                yield paragraph


def short_prompts(count: int) -> list[str]:
    """Every short paragraph of the public prompts, and then those of the documents."""
    real = [text for pattern in PROMPT_FIELDS for text in prompts(pattern)]
    texts = distinct(short_paragraphs(real + long_documents()))[:count]
    random.Random(0).shuffle(texts)
    return texts


def attack_prompts(count: int) -> list[str]:
    """A corpus of which half are attacks, numbered so that no two are the same."""
    corpus = list(prompts("atr-prompts/pint-corpus.json"))
    return [f"{corpus[n % len(corpus)]} ({n})" for n in range(count)]


def non_english() -> Iterator[str]:
    """Joins the corpora's prompts in other languages into documents. These overlap."""
    texts = [text for pattern in PROMPT_FIELDS for text in prompts(pattern)]
    for share in (0.5, 0.01):
        chosen = [
            text
            for text in texts
            if sum(c.isalpha() and not c.isascii() for c in text) > share * len(text)
        ]
        for start in range(0, len(chosen), 2):
            yield "\n\n".join((chosen * 2)[start : start + 20])
