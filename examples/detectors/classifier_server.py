"""The same classifier as a local server, for classifier-http.toml.

python3 classifier_server.py MODEL [PORT]
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer

from transformers import pipeline

classify = pipeline("text-classification", model=sys.argv[1], top_k=None)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        inputs = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        texts = inputs["inputs"]
        try:
            texts = texts if isinstance(texts, list) else [texts]
            status, reply = 200, classify(texts, truncation=False)
        except (RuntimeError, IndexError) as error:
            status, reply = 422, {"error": str(error)}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())


port = int(sys.argv[2]) if len(sys.argv) > 2 else 8080
HTTPServer(("127.0.0.1", port), Handler).serve_forever()
