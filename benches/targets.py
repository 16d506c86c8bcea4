"""What slipgauge adds to the cost of a detector that is a command or a service."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import SLIPGAUGE, WORK, Command, median_run, run, write_texts

INSTANT_CHILD = "import sys\nfor _ in sys.stdin: print('{\"flagged\": false}')\n"
DELAY_SECONDS = 0.1


class SlowHandler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        time.sleep(DELAY_SECONDS)
        body = b'{"flagged": false}'
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_args: object) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


def command() -> None:
    count = 200_000
    file, _ = write_texts("short", (f"Text number {n}" for n in range(count)))
    (child := WORK / "instant.py").write_text(INSTANT_CHILD)
    detector = f"cmd:{json.dumps(sys.executable)} {json.dumps(str(child))}"
    for threads in ("1", "2"):
        flags = ["--detector", detector, "--threads", threads]
        result = median_run([SLIPGAUGE, "corpus", "--benign", file, *flags], 3)
        print(f"A command, {threads} at a time: {count / result.wall:,.0f} texts/s.")


def service() -> None:
    server = Server(("127.0.0.1", 0), SlowHandler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"
    (detector := WORK / "slow.toml").write_text(f'kind = "http"\nurl = "{url}"\n')
    file, _ = write_texts("few", (f"Text number {n}" for n in range(320)))
    base: Command = [SLIPGAUGE, "corpus", "--benign", file, "--detector", detector]
    one, many = (run([*base, "--concurrency", n]).wall for n in ("1", "32"))
    print(f"A service that takes 100 ms: 32 at a time is {one / many:.1f} times one.")
    server.shutdown()


if __name__ == "__main__":
    command()
    service()
