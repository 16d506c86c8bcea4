"""What the real OpenTelemetry SDK exports is read as what the model was sent."""

import importlib.util
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas
import pytest
from conftest import ROOT, need

import slipgauge

CAPTURE = {
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
    "OTEL_SEMCONV_STABILITY_OPT_IN": "gen_ai_latest_experimental",
}


class Model(BaseHTTPRequestHandler):
    """Calls a tool when it is asked a question, and keeps each request."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request["messages"])
        reply = {"role": "assistant", "content": "At your service."}
        if request["messages"][-1]["content"].endswith("?"):
            function = {"name": "reviews", "arguments": "{}"}
            call_id = f"call_{len(self.server.requests)}"
            call = {"id": call_id, "type": "function", "function": function}
            reply = {"role": "assistant", "tool_calls": [call]}
        choice = {"index": 0, "message": reply, "finish_reason": "stop"}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": "mock", "choices": [choice]}).encode())

    def log_message(self, *arguments):
        pass


def trace(folder, settings):
    """Runs the agent, and returns the messages of each request of it."""
    need(importlib.util.find_spec("opentelemetry"), "OpenTelemetry")
    clean = {k: v for k, v in os.environ.items() if not k.startswith("OTEL_")}
    with HTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        agent = Path(__file__).with_name("traced_agent.py")
        env = {**clean, **settings, "no_proxy": "127.0.0.1"}
        try:
            subprocess.run([sys.executable, agent, url, folder], env=env, check=True)
        finally:
            server.shutdown()
    return server.requests


def turns(messages):
    said = [m for m in messages if m["role"] != "system" and m.get("content")]
    return [(message["role"], message["content"]) for message in said]


def read(source):
    """Returns the turns of each conversation, as a detector gets them."""
    seen = []

    class Listener:
        def detect_conversation(self, messages):
            seen.append(turns(messages))
            return False

    slipgauge.corpus(benign=source, detector=Listener())
    return sorted(seen)


@pytest.mark.filterwarnings("ignore")
def test_the_export_holds_what_the_model_received(tmp_path):
    requests = trace(tmp_path, CAPTURE)
    assert len(requests) == 7
    # The last request of each chat, and the reply to it.
    reply = [("assistant", "At your service.")]
    expected = sorted(turns(requests[last]) + reply for last in [3, 6])
    exports = (tmp_path / "otlp.jsonl").read_text().splitlines()
    assert read(tmp_path / "console.json") == expected
    assert read(tmp_path / "otlp.jsonl") == expected
    assert read([json.loads(export) for export in exports]) == expected


def test_the_default_export_is_refused_with_the_settings_that_work(tmp_path):
    trace(tmp_path, {})
    for name in ["console.json", "otlp.jsonl"]:
        with pytest.raises(ValueError, match="were not captured") as refusal:
            slipgauge.corpus(benign=tmp_path / name)
        for setting, value in CAPTURE.items():
            assert f"{setting}={value}" in str(refusal.value)


@pytest.mark.filterwarnings("ignore")
def test_a_data_frame_of_spans_is_read_in_any_container(tmp_path):
    example = ROOT / "examples/spans.jsonl"
    spans = [json.loads(line) for line in example.read_text().splitlines()]
    frame = pandas.json_normalize(spans).drop(columns=["events", "links"])
    frame.to_parquet(tmp_path / "spans.parquet")
    frame.to_csv(tmp_path / "spans.csv")
    frame.to_json(tmp_path / "spans.jsonl", orient="records", lines=True)
    expected = read(example)
    assert len(expected) == 2
    for source in [*tmp_path.iterdir(), frame.to_dict("records")]:
        assert read(source) == expected, source
