"""The agent against a scripted server on loopback."""

import json
import re
import socket
import threading

import pytest

from teamlens import Course, TeamLensError
from teamlens.agent.providers import choose_provider
from teamlens.course.settings import Settings
from teamlens.eval.scripted_llm import Raw, completion, error, prompt_of, serve, shape_of
from tests.support.agent import MODEL, contrary, only, run
from tests.support.courses import talk, write_meeting


def test_schemas_are_strict(small_course):
    with serve(contrary) as server:
        run(small_course, server)
    for request in server.requests:
        form = request["response_format"]["json_schema"]
        assert form["strict"]
        for schema in (form["schema"], *form["schema"].get("$defs", {}).values()):
            assert schema["additionalProperties"] is False
            assert set(schema["required"]) == set(schema["properties"])


def test_a_server_with_a_smaller_context_than_stated_gets_smaller_parts(small_course):
    def cramped(request):
        too_long = len(re.findall(r"^\d+ Person", prompt_of(request), re.MULTILINE)) > 30
        return error(400, "the request exceeds the available context size", 400) if too_long else None

    with serve(cramped) as server:
        result, _, judgment = run(small_course, server, llm="llamacpp:m")
    assert result.ok
    assert judgment


@pytest.mark.parametrize(
    ("answer", "note"),
    [
        (completion(None, refusal="I cannot help."), "refused"),
        (completion(None), "empty"),
        (completion('{"line": 1, "went', "length"), "cut off"),
        (completion(None, "content_filter"), "content filter"),
        (error(400, "filtered", "content_filter"), "content filter"),
        (completion("Sure! Here is the feedback."), "not in the form"),
    ],
)
def test_an_unusable_reply_gives_the_rule_based_draft_marked_as_such(small_course, answer, note):
    with serve(only("Messages", answer)) as server:
        _, (draft,), _ = run(small_course, server)
        assert draft.drafted_by == "rules"
        assert note in draft.note
        server.script = lambda _: None
        assert run(small_course, server)[1][0].drafted_by == MODEL


@pytest.mark.parametrize(
    ("answer", "advice", "requests"),
    [
        (error(429, code="insufficient_quota"), "quota is spent", 1),
        (error(401, "bad key sk-secret"), "did not accept the key", 1),
        (error(404, "no such model"), "Check the model's name", 1),
        (error(429, retry_after_ms=1), "limiting the rate", 4),
        (error(503, retry_after=0), "Check the server", 4),
        (Raw(body=b"<html>log in</html>", headers={"Content-Type": "text/html"}), "Check the server", 1),
    ],
)
def test_a_failing_server_ends_in_one_plain_message(small_course, monkeypatch, answer, advice, requests):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
    with serve(lambda _: answer) as server:
        result, (draft,), judgment = run(small_course, server)
    assert not result.ok
    assert advice in result.llm.failure
    assert "sk-secret" not in result.llm.failure
    assert len(server.requests) == requests
    assert (draft.drafted_by, judgment) == ("rules", None)


def test_a_rate_limit_is_waited_out(small_course):
    answers = iter([error(429, retry_after_ms=5), error(500, retry_after=0)])
    with serve(lambda _: next(answers, None)) as server:
        assert run(small_course, server)[0].ok


def test_a_server_that_is_down_or_hangs(small_course):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        with Course(small_course, llm=MODEL, base_url=url, agent={"attempts": 1}) as course:
            assert "cannot be reached" in course.run().llm.failure
    release = threading.Event()
    with serve(lambda _: release.wait(30) and None) as server:
        result, *_ = run(small_course, server, agent={"attempts": 1, "timeout": 0.2})
        release.set()
    assert "no answer in 0.2 s" in result.llm.failure


def test_a_server_without_json_schema_is_asked_for_plain_json(small_course):
    def old(request):
        if shape_of(request):
            return error(500, 'response_format type must be one of "text" or "json_object"')
        return None

    with serve(old) as server:
        assert run(small_course, server, llm="llamacpp:m")[1][0].drafted_by == "llamacpp:m"


def test_the_budget_stops_the_run_and_the_next_goes_on(small_course):
    with serve() as server:
        result, (draft,), _ = run(small_course, server, agent={"token_budget": 500})
        assert "budget of 500" in result.llm.failure
        assert (server.requests, draft.drafted_by) == ([], "rules")
        assert run(small_course, server)[0].ok


def test_calls_run_side_by_side_up_to_the_limit(tmp_path):
    for n in range(6):
        write_meeting(tmp_path / f"t{n}.csv", talk([f"{name}{n}" for name in "ABC"], shift=n), team=f"Team {n}")
    together, lock, busy, most = threading.Barrier(3), threading.Lock(), [], []

    def slow(request):
        with lock:
            busy.append(1)
            most.append(len(busy))
        if len(most) <= 3:
            together.wait(30)
        with lock:
            busy.pop()

    with serve(slow) as server:
        assert run(tmp_path, server, agent={"concurrency": 3})[0].ok
    assert max(most) == 3


def test_azure_gets_its_own_header_and_parameters(small_course, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "k")
    with serve() as server:
        server.url = server.url.removesuffix("/v1")
        assert run(small_course, server, llm="azure:my-deployment")[0].ok
    request = server.requests[0]
    assert (request["path"], request["headers"]["api-key"]) == ("/openai/v1/chat/completions", "k")
    assert "max_completion_tokens" in request
    assert not {"max_tokens", "temperature"} & set(request)


def test_tracing_switches_proxies_and_other_keys_carry_nothing_off(small_course, monkeypatch):
    with serve() as server, serve() as spy:
        for name in ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2", "LANGCHAIN_TRACING", "LANGSMITH_API_KEY"):
            monkeypatch.setenv(name, "true")
        for name in (
            "LANGSMITH_ENDPOINT",
            "LANGSMITH_GATEWAY",
            "OPENAI_API_BASE",
            "OPENAI_PROXY",
            "HTTP_PROXY",
            "http_proxy",
        ):
            monkeypatch.setenv(name, spy.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("OPENAI_API_KEY", "sk-secret")
        connections = []
        spy.verify_request = lambda *peer: connections.append(peer)
        assert run(small_course, server, llm="ollama:m")[0].ok
    assert connections == []
    assert "sk-secret" not in json.dumps(server.requests)


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ({"llm": "gpt-4o"}, "PROVIDER:MODEL"),
        ({"llm": "openai:gpt-4o"}, "Set OPENAI_API_KEY"),
        ({"llm": "nosuch:model"}, "Choose one of openai"),
        ({"llm": "azure:d"}, "endpoint"),
        ({"llm": "cohere:m"}, "langchain-cohere"),
        ({"llm": "vllm:m", "base_url": "localhost:8000"}, "not a URL"),
    ],
)
def test_a_wrong_choice_of_llm_is_refused_before_any_work(options, advice):
    with pytest.raises(TeamLensError, match=advice):
        choose_provider(Settings(**options))
