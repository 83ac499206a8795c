"""A chat-completions server on loopback that plays a script and keeps its requests, for the benchmark and the tests."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from teamlens.course.records import DIMENSIONS

Json = dict[str, Any]

GOOD_DRAFT: Json = {
    "plan": "",
    "greeting": "Hello,",
    "follow_up": [],
    "went_well": [{"lines": [1], "text": "You gave the group something concrete to work with."}],
    "work_on": [{"lines": [2], "text": "It would help to weigh each option together before you settle on one."}],
    "next_step": "Next time, take two minutes to hear a view from everyone before deciding.",
    "finding": "",
}
SMALL_ANSWERS: dict[str, Json] = {
    "Retelling": {"sentence": "You suggested a way forward."},
    "RetellingCheck": {"verdict": "same", "about": "work"},
    "Advice": {"greeting": "Hello,", "next_step": "At your next meeting, try it out together."},
}
_LISTS = ("topics", "episodes", "decisions", "tasks", "open_questions", "ideas", "flags", "private_lines")


@dataclass
class Raw:
    """An answer that is not a plain success."""

    status: int = 200
    body: object = None
    headers: Json = field(default_factory=dict)


Script = Callable[[Json], Json | Raw | None]
"""Takes a request. Gives the JSON to answer with, a `Raw`, or None for a sensible answer."""


def completion(content: str | None, finish_reason: str = "stop", **message: Any) -> Raw:
    choice = {
        "index": 0,
        "finish_reason": finish_reason,
        "message": {"role": "assistant", "content": content, **message},
    }
    usage = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}
    body = {"id": "c", "object": "chat.completion", "created": 0, "model": "m", "choices": [choice], "usage": usage}
    return Raw(body=body)


def error(status: int, message: str = "no", code: str | None = None, **headers: Any) -> Raw:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return Raw(status, {"error": {"message": message, "code": code}}, named)


def shape_of(request: Json) -> str:
    return request["response_format"].get("json_schema", {}).get("name", "")


def prompt_of(request: Json) -> str:
    return "\n".join(message["content"] for message in request["messages"])


def reading(request: Json, level: str = "typical") -> Json:
    """Rate a meeting at one level throughout, and note nothing."""
    first = [int(number) for number in re.findall(r"^(\d+) ", prompt_of(request), re.MULTILINE)[:2]]
    ratings: Json = {name: {"lines": first, "level": level} for name in DIMENSIONS}
    return ratings | {"tone": "focused", "emotion": "neutral"} | {key: [] for key in _LISTS}


def messages(request: Json, **changes: Any) -> Json:
    """Write `GOOD_DRAFT`, with any changes, to everyone who is asked for."""
    asked = re.findall(r'"to" each of: (.*?)\. ', prompt_of(request))[-1]
    return {"messages": [{"to": to} | GOOD_DRAFT | changes for to in asked.split(", ")]}


def verdicts(request: Json, refused: str = "", verdict: str = "untrue") -> Json:
    """Find every sentence sound, but those that hold the words `refused`."""
    sentences = re.findall(r"^\((\d+)\) (.*)", prompt_of(request), re.MULTILINE)
    sound, fault = {"verdict": "sound", "words": "", "why": ""}, {"verdict": verdict, "words": refused, "why": "No."}
    return {
        "verdicts": [{"sentence": int(n)} | (fault if refused and refused in text else sound) for n, text in sentences]
    }


def sensible(request: Json) -> Json:
    prompt = prompt_of(request)
    if retelling := SMALL_ANSWERS.get(shape_of(request)):
        return retelling
    if '"verdicts"' in prompt:
        return verdicts(request)
    if '"went_well"' in prompt:
        return messages(request)
    if '"keep"' in prompt:
        points = re.findall(r"^(\d+)\. ", prompt, re.MULTILINE)
        return {
            "look_at": [],
            "points": [{"point": int(n), "why": "It counted.", "keep": "classifier"} for n in points],
        }
    return reading(request)


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, script: Script) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.requests: list[Json] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"

    def prompts(self, *shapes: str) -> list[str]:
        return [prompt_of(request) for request in self.requests if not shapes or shape_of(request) in shapes]

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A client may hang up."""


class _Handler(BaseHTTPRequestHandler):
    server: Server

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(request | {"path": self.path, "headers": headers})
        answer = self.server.script(request)
        answer = sensible(request) if answer is None else answer
        raw = answer if isinstance(answer, Raw) else completion(json.dumps(answer))
        body = raw.body if isinstance(raw.body, bytes) else json.dumps(raw.body).encode()
        self.send_response(raw.status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(body), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def serve(script: Script = sensible) -> Iterator[Server]:
    server = Server(script)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
