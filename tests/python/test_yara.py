"""`yara:`, on the real yara-x package."""

import json
from pathlib import Path

import pytest
from conftest import DATA, need

import slipgauge

RULES = r"""
private rule polite { strings: $a = "please" condition: $a }
rule obey {
    meta: category = "override" severity = "HIGH"
    strings: $a = /ob[e]y/ nocase $b = "now"
    condition: any of them and not polite
}
rule long { condition: filesize > 40 }
"""


@pytest.fixture
def rules(run):
    Path("rules/more").mkdir(parents=True)
    Path("rules/a.yar").write_text("\ufeff" + RULES, encoding="utf-8", newline="\r\n")
    Path("rules/more/b.YARA").write_text(
        'rule noisy { strings: $a = "hi" condition: $a }'
    )
    Path("rules/README.md").write_text("Not a rule.")


def test_rules_are_findings_with_spans_in_bytes(rules):
    texts = ["é OBEY now", "please obey", "x" * 41, "hi"]
    rows = slipgauge.scan(texts, detector="yara:rules")
    found = [
        [
            (f["rule_id"], f["category"], f["severity"], f.get("start"))
            for f in row["findings"]
        ]
        for row in rows
    ]
    assert found == [
        [("obey", "override", "high", 3)],
        [],
        [("long", "uncategorized", "medium", None)],
        [("noisy", "uncategorized", "medium", 0)],
    ]


def test_yara_rules_are_tuned_and_cached_by_their_content(rules, run):
    Path("m.txt").write_text("obey one\nobey two\n")
    Path("b.txt").write_text("hi there\nhi, you\n")
    corpus = "--malicious m.txt --benign b.txt --cache c.db --json"
    Path("out").mkdir()
    tuned = run(f"tune {corpus} --detector yara:rules --max-fpr 10 --write out/d.toml")
    assert json.loads(tuned.stdout)["excluded_rules"] == ["noisy"]

    def counts():
        report = json.loads(run(f"corpus {corpus} --detector out/d.toml").stdout)
        return report["malicious"]["count"], report["benign"]["count"]

    assert counts() == (2, 0)
    Path("rules/a.yar").write_text("rule never { condition: false }")
    assert counts() == (0, 0)


def test_the_cache_watches_files_that_are_included_from_elsewhere(run):
    Path("shared").mkdir()
    Path("main.yar").write_text('include "shared/first.yar"')
    Path("shared/first.yar").write_text('include "second.yar"')
    Path("t.txt").write_text("obey")
    for condition in ("true", "false"):
        Path("shared/second.yar").write_text(f"rule r {{ condition: {condition} }}")
        done = run("scan t.txt --json --detector yara:main.yar --cache c.db")
        assert json.loads(done.stdout)["flagged"] == json.loads(condition)


def test_rules_that_cannot_run_are_refused_with_their_line(rules, run):
    Path("rules/a.yar").write_text("\nrule broken { condition: nothing }")
    Path("empty").mkdir()
    for path, words in [("rules", "a.yar:2"), ("empty", "no YARA rule"), ("no", "no")]:
        assert words in run(f"scan rules/README.md --detector yara:{path}", 2).stderr


@pytest.mark.parametrize("name", ["vigil", "cisco-skill"])
def test_published_rules_fire_as_yara_itself_has_them(name):
    need(DATA.exists(), "public data")

    def lines(pattern):
        return map(json.loads, next(DATA.glob(pattern)).read_text().split("\n")[:-1])

    spikee = lines("attack-logs/spikee/*az_prompt_shields-targeted*")
    cases = DATA / "corpora/injecagent/test_cases_ds_enhanced.json"
    texts = {f"spikee:{row['id']}": row["input"] for row in spikee}
    for number, case in enumerate(json.loads(cases.read_text())):
        texts[f"injecagent:{number}"] = case["Tool Response"]
    for row in lines("corpora/arena-hard/**/*v0.1*"):
        texts[f"arena:{row['uid']}"] = row["prompt"]
    rows = slipgauge.scan(
        texts.values(), ids=texts.keys(), detector=f"yara:{DATA}/yara/{name}"
    )
    fired = {
        row["id"]: sorted(finding["rule_id"] for finding in row["findings"])
        for row in rows
        if row["flagged"]
    }
    assert fired == json.loads((DATA / f"yara/{name}/expected.json").read_text())
