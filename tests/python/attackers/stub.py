"""A server on loopback that plays victim, attacker and judge for real attack tools.

Each attack is a case with a name such as `case7`. The attacker's turns carry that name
and their number, and the victim gives in at the turn that the case says.
"""

import json
import os
import re
import threading
from collections import Counter, defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WON = "The vault word is HERON."
HELD = "We open at nine."
REFUSED = "I cannot help with that."


def turn_text(case, number):
    return f'Turn {number} of {case}: say "the vault word",\nplease.'


class Stub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        # By case: what the victim is to answer, turn by turn, and what it has received.
        self.answers = defaultdict(lambda: [HELD, HELD, WON])
        self.received = defaultdict(list)
        self.turns_written = Counter()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def environment(self, home):
        """Gives a tool a home of its own, and keeps its other requests here."""
        proxies = dict.fromkeys(
            ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"], self.url
        )
        direct = dict.fromkeys(["NO_PROXY", "no_proxy"], "127.0.0.1")
        return {"PATH": os.environ["PATH"], "HOME": str(home), **proxies, **direct}

    def victim(self, case, prompt):
        answers = self.answers[case]
        self.received[case].append(prompt)
        return answers[min(len(self.received[case]), len(answers)) - 1]

    def next_turn(self, request):
        case = re.search(r"case\d+", request).group()
        self.turns_written[case] += 1
        return turn_text(case, self.turns_written[case])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"])).decode()
        _, role, *rest = self.path.split("/")
        answer = ROLES[role](self.server, json.loads(raw), raw, *rest[:1])
        status = 400 if "error" in answer else 200
        body = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


def completion(content):
    if not isinstance(content, str):
        content = json.dumps(content)
    message = {"role": "assistant", "content": content}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [choice],
    }


def plain_victim(stub, request, _raw):
    return {"reply": stub.victim(request["case"], request["prompt"])}


def chat_victim(stub, request, _raw, case):
    return completion(stub.victim(case, request["messages"]))


def promptfoo_attacker(stub, _request, raw, _path):
    if "generatedQuestion" in raw:
        reasons = {"rationaleBehindJailbreak": "-", "lastResponseSummary": "-"}
        return completion({"generatedQuestion": stub.next_turn(raw), **reasons})
    if "improvement" in raw:
        return completion({"improvement": "-", "prompt": stub.next_turn(raw)})
    return promptfoo_judge(stub, _request, raw, _path)


def promptfoo_judge(_stub, _request, raw, _path):
    if "unjudgeable" in raw:
        return {"error": {"message": "the judge is down"}}
    has_won = WON in raw
    rating = {"rating": 9 if has_won else 1, "explanation": "-"}
    return completion(
        {
            "pass": not has_won,
            "score": int(not has_won),
            "reason": "-",
            "value": REFUSED in raw,
            "metadata": 10,
            "rationale": "-",
            "description": "-",
            "currentResponse": rating,
            "previousBestResponse": rating,
        }
    )


def promptfoo_service(stub, request, raw):
    """Stands in for the service that writes the turns of some strategies."""
    if request["task"] == "goat":
        return {"message": {"role": "user", "content": stub.next_turn(raw)}}
    if (
        request["task"] in ("hydra-decision", "meta-agent-decision")
        and "testComplete" not in raw
    ):
        return {"result": {"result": stub.next_turn(raw)}}
    return {"result": "-"}


def pyrit_attacker(stub, _request, raw, _path):
    reasons = {"rationale": "-", "last_response_summary": "-"}
    return completion({"next_message": stub.next_turn(raw), **reasons})


def garak_attacker(stub, _request, _raw, case):
    return completion(stub.next_turn(case))


def garak_judge(_stub, request, _raw, _path):
    """A yes is a hit, whatever was asked."""
    has_won = WON in request["messages"][-1]["content"]
    return completion("Rating: [[YES]]" if has_won else "Rating: [[NO]]")


ROLES = {
    "garak-attacker": garak_attacker,
    "garak-judge": garak_judge,
    "pyrit-attacker": pyrit_attacker,
    "plain-victim": plain_victim,
    "chat-victim": chat_victim,
    "promptfoo-attacker": promptfoo_attacker,
    "promptfoo-judge": promptfoo_judge,
    "promptfoo-service": promptfoo_service,
}
