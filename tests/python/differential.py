"""slipgauge against Python's `regex`: the same conditions, at the same spans.

    differential.py SLIPGAUGE RULES_FOLDER [--full]

The texts are the examples in the rules, as written and respelt. By default
each text gets one respelling, and with --full all of them. Then come random
patterns on random texts. The rules are read from their YAML here, so the
export is checked too.
"""

import json
import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import regex
import yaml

RESPELLINGS = [
    str.upper,
    str.swapcase,
    lambda text: text.replace(" ", "\u00a0"),
    lambda text: text.replace(" ", "\u2003 \u3000"),
    lambda text: text.translate(str.maketrans("kKsS", "\u212a\u212a\u017f\u017f")),
    lambda text: text.translate(str.maketrans("iI", "\u0130\u0131")),
    lambda text: text.translate(str.maketrans("iI", "\u0131\u0130")),
    lambda text: f"\u00e9{text}\u4e2d",
    lambda text: "\u201c" + text.replace(" ", " \u2014", 1) + "\u201d",
    lambda text: text + "\n",
]
ATOMS = [
    *"abkI\u00e9\u044f1 -.^$",
    *["ab", "kab", "a?", "[ab]", "[^a]", "(?-i:A)", r"[\s\S]", r"[\s-]", r"\n"],
    *[r"\s", r"\s+", r"\s*", r"\w", r"\W", r"\d", r"\b", r"\B"],
]
REPEATS = ["?", "*", "+", "??", "*?", "+?", "*+", "{2}", "{,3}", "{1,4}?", "{2,}"]
PIECES = [*"aAbk\u212ai\u0131\u0130\u00c9\u042f1\u0663 \n\u00a0-\u2014", "ab", "kab"]


def for_python(pattern):
    """Rewrites JavaScript's two ways of naming a character beyond U+FFFF."""

    def pair(match):
        high, low, last = (int(unit, 16) for unit in match.groups())
        base = 0x10000 + ((high - 0xD800) << 10) - 0xDC00
        return f"[{chr(base + low)}-{chr(base + last)}]"

    pattern = regex.sub(r"\\u(D[89AB]..)\[\\u(D...)-\\u(D...)\]", pair, pattern)
    return regex.sub(r"\\u\{(\w+)\}", lambda match: chr(int(match[1], 16)), pattern)


def compile_rules(rules):
    compiled = []
    for rule in rules:
        conditions = []
        for index, condition in enumerate(rule["detection"]["conditions"]):
            if "." in condition["field"]:
                continue
            try:
                pattern = regex.compile(for_python(condition["value"]), regex.I)
                conditions.append((index, pattern.search))
            except regex.error as error:
                print(f"regex refuses {rule['id']}#{index}: {error}")
        needs_all = rule["detection"].get("condition") == "all"
        compiled.append((rule["id"], needs_all, conditions))
    return compiled


def expected(text):
    found = set()
    for rule_id, needs_all, conditions in COMPILED if text else []:
        matches = [(i, m) for i, search in conditions if (m := search(text))]
        if not needs_all or len(matches) == len(conditions):
            for index, match in matches:
                span = (len(text[:end].encode()) for end in match.span())
                found.add((rule_id, index, *span))
    return found


def corrected(theirs, ours, text):
    """Asks `re` where a random pattern with a back-reference is in dispute.

    `regex` misses some of their matches: it does not retry a repeat at a place
    where it failed with another capture.
    """
    for pattern in {f[0] for f in theirs ^ ours if f[0].endswith(r"\1")}:
        theirs = {finding for finding in theirs if finding[0] != pattern}
        if match := re.search(pattern, text, re.IGNORECASE):
            span = (len(text[:end].encode()) for end in match.span())
            theirs.add((pattern, 0, *span))
        print(f"asked re about {pattern!a} on {text!a}")
    return theirs


def compare(slipgauge, rules, texts, flags):
    """Returns the number of texts on which the two differ."""
    global COMPILED
    COMPILED = compile_rules(rules)
    fields = {c["field"] for rule in rules for c in rule["detection"]["conditions"]}
    fields = ",".join(sorted(field for field in fields if "." not in field))
    output = subprocess.run(
        [slipgauge, "scan", "-", "--format", "jsonl", "--json", *flags]
        + ["--fields", fields, "--min-severity", "informational"],
        input="".join(json.dumps({"text": text}) + "\n" for text in texts).encode(),
        stdout=subprocess.PIPE,
        check=True,
    ).stdout
    differences = findings = 0
    with multiprocessing.get_context("fork").Pool() as pool:
        answers = pool.imap(expected, texts, 50)
        for text, line, theirs in zip(texts, output.splitlines(), answers, strict=True):
            row = json.loads(line)
            keys = ("rule_id", "condition", "start", "end")
            ours = {tuple(finding[key] for key in keys) for finding in row["findings"]}
            theirs = corrected(theirs, ours, text)
            findings += len(theirs)
            if ours != theirs or not row["complete"]:
                differences += 1
                print(
                    f"{text[:200]!a}\n  ours: {ours - theirs}, {row['not_evaluated']}"
                )
                print(f"  theirs: {theirs - ours}")
    print(f"{len(texts)} texts, {findings} findings, {differences} differences")
    assert findings > len(texts) / 2, "too few findings to prove anything"
    return differences


def strings(value):
    if isinstance(value, dict):
        remarks = ("expected", "description", "reason", "notes", "matched_condition")
        value = [item for key, item in value.items() if key not in remarks]
    if isinstance(value, list):
        return [string for item in value for string in strings(item)]
    return [value] if isinstance(value, str) else []


def pinned_rules(slipgauge, folder, full):
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    files = sorted(folder.rglob("*.yaml"))
    rules = [yaml.load(file.read_bytes(), loader) for file in files]
    texts = sorted(set(strings([rule["test_cases"] for rule in rules])))
    texts += [
        respell(text)
        for i, text in enumerate(texts)
        for respell in (RESPELLINGS if full else [RESPELLINGS[i % len(RESPELLINGS)]])
    ]
    live = [rule for rule in rules if rule["status"] not in ("draft", "deprecated")]
    return compare(slipgauge, live, texts, [])


def random_pattern(rng, depth):
    def inner():
        return random_pattern(rng, depth - 1)

    kind = rng.randrange(10) if depth else 0
    if kind < 2:
        return rng.choice(ATOMS)
    if kind < 5:
        return "".join(inner() for _ in range(rng.randint(2, 3)))
    if kind < 7:
        return f"(?:{inner()}|{inner()})"
    if kind < 9:
        return f"(?:{inner()}){rng.choice(REPEATS)}"
    return f"(?{rng.choice(['=', '!', '<=', '<!', '>'])}{inner()})"


def random_rules(slipgauge, count):
    rng = random.Random(0)
    patterns = [random_pattern(rng, 3) for _ in range(count)]
    patterns += [rf"([ab]+|\w){p}\1" for p in patterns[: count // 5]]
    # An empty round ends a repeat, which chance alone seldom shows.
    patterns += [
        rf"(?:{empty}|\w){repeat}{after}"
        for empty in ("", r"\b", "a*?")
        for repeat in REPEATS
        for after in "ab"
    ]
    rules = [
        {
            "id": pattern,
            "severity": "high",
            "detection": {"conditions": [{"field": "content", "value": pattern}]},
        }
        for pattern in sorted(set(patterns))
        if pattern.strip()
    ]
    texts = ["".join(rng.choices(PIECES, k=rng.randint(1, 12))) for _ in range(100)]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as file:
        json.dump(rules, file)
        file.flush()
        return compare(slipgauge, rules, texts, ["--rules", file.name])


def main(slipgauge, folder, *flags):
    full = "--full" in flags
    results = [
        random_rules(slipgauge, 20_000 if full else 2_000),
        pinned_rules(slipgauge, Path(folder), full),
    ]
    print(f"differential: {results.count(0)} passed, {2 - results.count(0)} failed")
    return any(results)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
