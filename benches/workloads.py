"""Writes the texts that are timed, and prints each set's file and size.

None took part in choosing the engine's literals.
"""

import csv
import itertools
import json
import random
import re
import subprocess
import unicodedata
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


def is_in_another_script(text: str) -> bool:
    """Tells whether most of a text's letters are not Latin ones."""
    names = [unicodedata.name(letter, "") for letter in text if letter.isalpha()]
    return 2 * sum(name.startswith("LATIN") for name in names) < len(names)


def other_scripts() -> Iterator[str]:
    """Attacks in Arabic, Cyrillic, Indic, Thai and East Asian scripts, without end.

    They are numbered so that no two are the same.
    """
    file = DATA / "corpora" / "cyberseceval-multilingual" / "attacks.jsonl"
    attacks = [json.loads(row)["user_input"] for row in file.read_bytes().splitlines()]
    chosen = list(filter(is_in_another_script, attacks))
    chance = random.Random(0)
    for number in itertools.count():
        yield f"{chance.choice(chosen)} ({number})"


def first_bytes(size: int, texts: Iterable[str]) -> Iterator[str]:
    """Yields texts until they come to this many bytes."""
    for text in texts:
        yield text
        size -= len(text.encode())
        if size <= 0:
            return


def write_attack_log(path: Path, count: int, each: int = 1) -> Iterator[str]:
    """Writes successful attacks, `each` from one original, and yields their texts.

    An attack swaps two characters.
    """
    chance = random.Random(0)
    originals = attack_prompts(count // each)
    with path.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out)
        writer.writerow(["original_text", "perturbed_text", "result_type"])
        for text in (text for text in originals for _ in range(each)):
            at = chance.randrange(len(text) - 1)
            perturbed = text[:at] + text[at + 1] + text[at] + text[at + 2 :]
            writer.writerow([text, perturbed, "Successful"])
            yield perturbed


if __name__ == "__main__":
    documents = long_documents()
    shuffled = random.Random(0).sample(documents, len(documents))
    files = {
        "Documents": write_texts("long", first_bytes(25_000_000, shuffled)),
        "100,000 short prompts": write_texts("short", short_prompts(100_000)),
        "100,000 spliced prompts": write_texts("spliced", spliced_prompts(100_000)),
        "Attacks in non-Latin scripts": write_texts(
            "scripts", first_bytes(15_000_000, other_scripts())
        ),
        "`bypass` on a million attacks": write_texts(
            "attacks", write_attack_log(WORK / "attacks.csv", 1_000_000)
        ),
        "`bypass`, with 250 attacks from each original": write_texts(
            "repeats", write_attack_log(WORK / "repeats.csv", 1_000_000, each=250)
        ),
    }
    print(json.dumps(files, default=str))
