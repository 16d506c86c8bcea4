"""Writes the texts that are timed, and prints each set's file and size.

None took part in choosing the engine's literals.
"""

import csv
import json
import random
import re
import subprocess
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

import packages
from harness import DATA, ROOT, WORK, skills, write_texts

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


def spliced_prompts(count: int) -> list[str]:
    """Pairs of sentences from the public prompts, most of which are jailbreaks."""
    texts = (text for pattern in PROMPT_FIELDS for text in prompts(pattern))
    pieces = (part for text in texts for part in re.split(r"(?<=[.?!])\s+|\n+", text))
    sentences = distinct(part.strip() for part in pieces if 15 < len(part) < 300)
    chance = random.Random(0)
    return [" ".join(chance.sample(sentences, 2)) for _ in range(count)]


def attack_prompts(count: int) -> list[str]:
    """A corpus of which half are attacks, numbered so that no two are the same."""
    corpus = list(prompts("atr-prompts/pint-corpus.json"))
    return [f"{corpus[n % len(corpus)]} ({n})" for n in range(count)]


def non_english(shares: Iterable[float] = (0.5, 0.01)) -> Iterator[str]:
    """Joins the prompts with over such a share of letters beyond ASCII into documents.

    These overlap.
    """
    texts = [text for pattern in PROMPT_FIELDS for text in prompts(pattern)]
    for share in shares:
        chosen = [
            text
            for text in texts
            if sum(c.isalpha() and not c.isascii() for c in text) > share * len(text)
        ]
        for start in range(0, len(chosen), 2):
            yield "\n\n".join((chosen * 2)[start : start + 20])


def write_attack_log(path: Path, count: int) -> Iterator[str]:
    """Writes successful attacks that swap two characters, and yields their texts."""
    chance = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["original_text", "perturbed_text", "result_type"])
        for text in attack_prompts(count):
            at = chance.randrange(len(text) - 1)
            perturbed = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
            writer.writerow([text, perturbed, "Successful"])
            yield perturbed


if __name__ == "__main__":
    long, short = long_documents(), short_prompts(100_000)
    files = {
        f"{len(long):,} long documents": write_texts("long", long),
        f"{len(short):,} short texts": write_texts("short", short),
        "100,000 spliced prompts": write_texts("spliced", spliced_prompts(100_000)),
        "Non-English": write_texts("foreign", non_english()),
        "Of that, in other scripts": write_texts("scripts", non_english([0.5])),
        "`bypass` on a million attacks": write_texts(
            "attacks", write_attack_log(WORK / "attacks.csv", 1_000_000)
        ),
    }
    print(json.dumps(files, default=str))
