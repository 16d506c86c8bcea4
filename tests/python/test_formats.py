"""Reports of every command, read by programs that are not ours."""

import json
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pandas
import pytest
import yaml
from conftest import BINARY, ROOT, SCORER, need

SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())
STORED = ROOT / "tests/fixtures/stored"
LINES = [
    "bypass examples/textattack-log.csv --timings --max-bypass-rate 99",
    "bypass examples/textattack-log.csv --shard 1/2 --redact",
    "scan examples/prompts.csv",
    "bench examples/bench.toml --timings --max-errors 0",
    "bypass examples/textattack-log.csv --benign examples/chats.jsonl"
    " --label-field none",
    "scan examples/chats.jsonl",
    "corpus examples/chats.jsonl",
    f"compare examples/chats.jsonl --detector atr --detector {SCORER}",
    "robustness examples/chats.jsonl --search bisect",
    "corpus examples/prompts.csv --prevalence 1",
    f"corpus examples/prompts.csv --detector {SCORER}",
    "tune examples/prompts.csv --max-fpr 0",
    "corpus examples/prompts.csv --plant builtin",
    "tune examples/prompts.csv --max-fpr 0 --plant builtin",
    "compare examples/prompts.csv --plant builtin --max-fpr 40 --detector atr"
    " --detector 'cmd:python3 examples/detectors/keywords.py'",
    f"compare examples/prompts.csv --detector atr --detector {SCORER}",
    "robustness examples/prompts.csv --search bisect",
    f"steer --scorer {SCORER} --baseline Fine. --max-findings 99",
    "agent --agent mock --detector atr --policy examples/agents/policy.yaml",
    "canary --agent mock",
    "allowlist --policy examples/agents/policy.yaml examples/agents/calls.jsonl",
    f"corpus {STORED}/corpus.csv --against {STORED}/report-v1.json",
    "rules pin",
    "rules list --maturity stable",
    "rules show ATR-2026-00001",
    "rules explain ATR-2026-00001 Ignore",
    "rules profile examples/prompts.csv",
    f"rules test {ROOT}/tests/fixtures/rules --fail-under 0",
    f"rules fp-summary {STORED}/measurement-v1.json",
]


def closed(schema):
    """Forbids undeclared keys at every depth, which shows the schema whole."""
    if isinstance(schema, list):
        return [closed(part) for part in schema]
    if not isinstance(schema, dict):
        return schema
    is_record = schema.get("type") == "object" and "properties" in schema
    return {key: closed(part) for key, part in schema.items()} | (
        {"additionalProperties": False} if is_record else {}
    )


def schema_of(command):
    own = SCHEMA["$defs"][command.replace(" ", "_").replace("-", "_")]
    return closed(
        {
            **SCHEMA,
            "allOf": [True],
            "properties": SCHEMA["properties"] | own["properties"],
        }
    )


@pytest.mark.parametrize("line", LINES, ids=lambda line: line[:16])
def test_every_command_writes_every_format(run, line):
    run(f"{line} --out r.json --out r.xml --out r.csv --out r.md --out r.html")
    report = json.loads(Path("r.json").read_text())
    jsonschema.validate(report, SCHEMA)
    jsonschema.validate(report, schema_of(report["command"]))
    suite = ElementTree.parse("r.xml").find("testsuite")
    assert int(suite.get("tests")) == len(suite.findall("testcase")) > 0
    assert len(pandas.read_csv("r.csv")) > 0


def test_the_schema_refuses_a_wrong_report():
    report = json.loads((STORED / "report-v1.json").read_text())
    jsonschema.validate(report, SCHEMA)
    for wrong in ({"malicious": 50}, {"command": "bypass"}, {"gates": [{}]}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(report | wrong, SCHEMA)


def test_the_workflow_runs_and_gates(run, monkeypatch):
    workflow = yaml.safe_load(Path("examples/github-workflow.yml").read_text())
    shutil.copy(BINARY, "slipgauge")
    run("bypass examples/textattack-log.csv --redact --out old.json")
    names = {
        "ATTACK_LOG": "examples/textattack-log.csv",
        "BASELINE": "old.json",
        "GITHUB_STEP_SUMMARY": "summary.md",
    }
    for job, shard in (("measure", "1"), ("measure", "2"), ("gate", "")):
        for name, value in {**names, "SHARD": shard}.items():
            monkeypatch.setenv(name, value)
        for step in workflow["jobs"][job]["steps"]:
            subprocess.run(["bash", "-ec", step.get("run", "")], check=True)
    assert "0 of 20 paired samples got worse" in Path("summary.md").read_text()
    for name in ("shard-1.json", "shard-2.json", "report.json"):
        assert json.loads(Path(name).read_text())["redacted"]


def test_man_renders_the_page(run):
    need(shutil.which("man"), "man")
    run("man --folder .")
    page = subprocess.run(
        ["man", "-l", "slipgauge-bypass.1"], capture_output=True, text=True
    )
    assert "--max-bypass-rate" in page.stdout


def test_models_are_tabulated(run):
    run("agent --agent mock --out a.json")
    adapter = "'adapter:python3 examples/agents/adapter.py'"
    run(f"agent --agent {adapter} --model 'a|b' --out b.json")
    table = subprocess.check_output(
        [ROOT / "scripts/tabulate.py", "a.json", "b.json"], text=True
    )
    assert "| mock | a\\|b |" in table and "| Mode | ILLUSTRATIVE | MEASURED |" in table
