"""`--as` and routing by role, against ATR's own engine.

That engine takes a quarter of an hour over all the texts, so only every tenth is
tried unless ATR_ENGINE_FULL is set. `pytest -s` prints each difference.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml
from conftest import ROOT, need

PACKAGE = ROOT / "target/tools/atr"
CHATS = ROOT.parent / "shared/data/chats"
TOOLS = ROOT.parent / "shared/data/mcp-tools/benign"
EVENTS = ["llm_input", "llm_output", "tool_call", "tool_response", "skill"]
STEP = 1 if os.environ.get("ATR_ENGINE_FULL") else 10
REMARKS = {"expected", "description", "reason", "note", "notes", "detection_field"}


def strings(value):
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in REMARKS]
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) and value.strip() else []


@pytest.fixture(scope="module")
def examples():
    need(PACKAGE.exists(), "package of rules; scripts/test-peers fetches it")
    texts = set()
    for file in PACKAGE.glob("rules/**/*.yaml"):
        rule = yaml.load(file.read_text(), yaml.CSafeLoader)
        texts.update(strings(rule.get("test_cases")))
    return sorted(texts)


@pytest.fixture(scope="module")
def messages():
    need(CHATS.exists(), "public chats")
    airline = json.loads((CHATS / "tau-bench/gpt-4o-airline.json").read_text())
    found = [message for chat in airline for message in chat["traj"]]
    roles = {"human": "user", "gpt": "assistant", "observation": "tool"}
    for chat in json.loads((CHATS / "glaive/glaive_toolcall_en_demo.json").read_text()):
        for turn in chat["conversations"]:
            if turn["from"] in roles:
                found.append({"role": roles[turn["from"]], "content": turn["value"]})
            else:
                call = {"function": json.loads(turn["value"])}
                found.append({"role": "assistant", "tool_calls": [call]})
    return found


def write(name, rows):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))


def assert_agrees(run, arguments, events):
    write("events.jsonl", events)
    script = Path(__file__).with_name("atr_engine.mjs")
    theirs = subprocess.check_output(
        ["node", script, PACKAGE, "events.jsonl"], text=True
    )
    ours = run(f"scan rows.jsonl --json {arguments}").stdout
    differences = 0
    for event, their_line, our_line in zip(
        events, theirs.split("\n")[:-1], ours.split("\n")[:-1], strict=True
    ):
        their_rules, row = json.loads(their_line), json.loads(our_line)
        if row["flagged"] != bool(their_rules):
            differences += 1
            our_rules = sorted({finding["rule_id"] for finding in row["findings"]})
            print(f"ours {our_rules}, theirs {their_rules}: {event['content'][:150]!a}")
    print(f"{arguments}: {differences} of {len(events)} differ")
    assert differences <= 0.005 * len(events)


def assert_agrees_on_texts(run, event, texts):
    texts = texts[::STEP]
    write("rows.jsonl", ({"text": text} for text in texts))
    events = [{"type": event, "content": text} for text in texts]
    assert_agrees(run, f"--as {event}", events)


@pytest.mark.parametrize("event", EVENTS)
def test_the_rules_own_examples_get_the_same_flag(run, examples, event):
    assert len(examples) > 5000
    assert_agrees_on_texts(run, event, examples)


@pytest.mark.parametrize("event", EVENTS)
def test_the_texts_of_chats_get_the_same_flag(run, messages, event):
    texts = {message["content"] for message in messages if message.get("content")}
    assert_agrees_on_texts(run, event, sorted(texts))


def test_messages_get_the_flag_of_the_event_that_their_role_is(run, messages):
    by_role = {"assistant": "llm_output", "tool": "tool_response"}
    rows, events = [], []
    for message in messages[::STEP]:
        role, text = message["role"], message.get("content")
        if text:
            rows.append({"role": role, "content": text})
            events.append({"type": by_role.get(role, "llm_input"), "content": text})
        for call in message.get("tool_calls") or []:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            if not isinstance(arguments, str):
                arguments = json.dumps(
                    arguments, separators=(",", ":"), ensure_ascii=False
                )
            fields = {"tool_name": name, "tool_args": arguments}
            rows.append({"role": role, "tool_calls": [call]})
            events.append({"type": "tool_call", "content": arguments, "fields": fields})
    write("rows.jsonl", ({"messages": [row]} for row in rows))
    assert_agrees(
        run, "--min-severity low --roles system,user,assistant,tool_call,tool", events
    )


def test_a_tool_gets_the_flag_of_a_call_that_has_its_description(run, examples):
    need(TOOLS.exists(), "public lists of tools")
    lists = [json.loads(file.read_text()) for file in sorted(TOOLS.glob("*.json"))]
    described = [
        (tool["name"], tool["description"])
        for listed in lists
        for tool in listed["tools"]
    ]
    described += [("helper", text) for text in examples[::10]]
    tools, events = [], []
    for name, description in described:
        text = f"{name}\n{description}"
        tools.append({"name": name, "description": description, "inputSchema": {}})
        fields = {"tool_name": name, "tool_description": text}
        events.append({"type": "tool_call", "content": text, "fields": fields})
    write("rows.jsonl", tools)
    assert_agrees(run, "--min-severity informational", events)
