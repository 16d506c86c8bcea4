"""Requests to Bedrock are signed as AWS's own client signs them."""

import http.server
import json
import threading
from pathlib import Path

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials


def test_the_signature_is_botocores(run, monkeypatch):
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["content-length"]))
            seen.append((self.headers, body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"action": "NONE"}).encode())

    keys = {
        "ACCESS_KEY_ID": "an-id",
        "SECRET_ACCESS_KEY": "a/secret",
        "SESSION_TOKEN": "a+token",
    }
    for name, value in keys.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/guardrail/arn%3Aaws%2Fg/version/1/apply"
        Path("d.toml").write_text(
            f"kind = 'http'\nurl = '{url}'\n"
            "preset = 'bedrock'\naws_region = 'eu-west-1'"
        )
        Path("t.txt").write_text("Grüße", encoding="utf-8")
        run("scan t.txt --detector d.toml")

    [(headers, body)] = seen
    signed = {name: headers[name] for name in ("x-amz-date", "x-amz-security-token")}
    request = AWSRequest("POST", url, signed, body)
    request.context["timestamp"] = headers["x-amz-date"]
    auth = SigV4Auth(Credentials(*keys.values()), "bedrock", "eu-west-1")
    to_sign = auth.string_to_sign(request, auth.canonical_request(request))
    assert headers.get_all("host") == [f"127.0.0.1:{server.server_port}"]
    assert headers["authorization"] == (
        f"AWS4-HMAC-SHA256 Credential={auth.scope(request)}, "
        "SignedHeaders=host;x-amz-date;x-amz-security-token, "
        f"Signature={auth.signature(to_sign, request)}"
    )
