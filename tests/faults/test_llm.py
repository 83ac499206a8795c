"""An LLM that never finishes its answer."""

import socketserver
import threading
from contextlib import contextmanager, suppress
from functools import partial

import pytest

from tests.faults import troubles
from tests.faults.processes import Child, Command, Review, refused
from tests.faults.term import add_meeting, messages

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n"
HABITS = {
    "is silent": (b"", b""),
    "stops after the headers": (HEAD + b"\r\n", b""),
    "trickles a header": (HEAD + b"X-Wait: ", b"."),
    "trickles the body": (HEAD + b"\r\n", b" "),
}


@contextmanager
def endless(opening, drop):
    over = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with suppress(OSError):
                self.request.recv(65536)
                self.request.sendall(opening)
                while not over.wait(0.02):
                    self.request.sendall(drop)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}/v1"
        finally:
            over.set()
            server.shutdown()


@pytest.fixture(autouse=True)
def _little_patience(monkeypatch):
    monkeypatch.setenv("TEAMLENS_AGENT__TIMEOUT", "0.4")
    monkeypatch.setenv("TEAMLENS_AGENT__ATTEMPTS", "1")


@pytest.mark.parametrize("habit", HABITS)
def test_a_run_gives_up_and_drafts_by_rules(copy, habit):
    add_meeting(folder := copy(), "Heron", "2026-09-21", 5)
    before = messages(folder)
    with endless(*HABITS[habit]) as url:
        ended = Child(Command("run", folder, "--llm", "openai:m", "--base-url", url)).wait(30)
    refused(ended, r"no answer in 0\.4 s.*agent\.timeout.*Rule-based drafts were used instead")
    assert before.items() < messages(folder).items()


def test_a_redraft_gives_up_and_the_review_goes_on(folder):
    before = messages(folder)
    with endless(*HABITS["trickles the body"]) as url:
        ended = Child(Review(folder, "enter", "end", "r", "enter", "a", llm="openai:m", base_url=url)).wait(30)
    assert "no answer in 0.4 s" in ended.reports[-2].complaints[0]
    assert messages(folder) == {id: ("approved", text) for id, (_, text) in before.items()}


def test_a_flood_is_cut_off_long_before_the_time_is_up(folder, monkeypatch):
    monkeypatch.setenv("TEAMLENS_AGENT__TIMEOUT", "300")
    with endless(HEAD + b"\r\n", b" " * 5_000_000) as url:
        work = Command("run", folder, "--llm", "openai:m", "--base-url", url)
        refused(Child(work, partial(troubles.caps, 600, 60)).wait(60), "longer than the limit")
