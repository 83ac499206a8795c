"""Each vendor's habits, through its real package, against a server on loopback."""

import json
import re
from http.server import BaseHTTPRequestHandler

import pytest
from pydantic import Field

from teamlens import Course
from teamlens.agent.failures import BadReply, TooLong
from teamlens.agent.providers import choose_provider
from teamlens.agent.schemas import Reply, strict
from teamlens.course.settings import Settings
from teamlens.eval.scripted_llm import Raw, error, prompt_of, sensible, serve, shape_of
from tests.support.courses import talk, write_meeting
from tests.support.llm import LINE, SAID, Count, Note, ask, client_of

PREFIX = f"<data>{LINE}</data>"
FAMILY = (Note, Count)


@pytest.fixture(autouse=True)
def _keys(monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "GOOGLE_API_KEY", "AZURE_OPENAI_API_KEY"):
        monkeypatch.setenv(name, "k")


def in_turn(*answers):
    remaining = iter(answers)

    def script(_):
        if (answer := next(remaining)) is ConnectionError:
            raise answer  # The server hangs up without a word.
        return answer

    return script


def claude(answer, stop_reason="end_turn", kind="text"):
    block = {"text": json.dumps(answer)} if kind == "text" else {"id": "t", "name": "Note", "input": answer}
    body = {"id": "m", "type": "message", "role": "assistant", "model": "claude-x-1", "stop_reason": stop_reason}
    return Raw(body=body | {"content": [{"type": kind, **block}], "usage": {"input_tokens": 9, "output_tokens": 4}})


def gemini(answer):
    candidate = {"content": {"role": "model", "parts": [{"text": json.dumps(answer)}]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 9, "candidatesTokenCount": 4, "totalTokenCount": 13}
    return Raw(body={"candidates": [candidate], "usageMetadata": usage, "modelVersion": "gemini-x-1"})


def at_root(server):
    server.url = server.url.removesuffix("/v1")
    return server


async def test_claude_gets_a_json_schema_and_a_cache_breakpoint_and_a_dropped_connection_is_retried(tmp_path):
    answers = ConnectionError, error(529, retry_after=0), claude({"Note": SAID}), claude({"Count": {"lines": 1}})
    with serve(in_turn(*answers)) as server:
        async with client_of(at_root(server), tmp_path, "anthropic:claude-x") as client:
            assert (await ask(client, f"{PREFIX} Say it.", family=FAMILY)).said == "hello"
            assert (await ask(client, f"{PREFIX} Count.", Count, family=FAMILY)).lines == 1
    first, second = server.requests[2:]
    assert first["output_config"] == second["output_config"]
    assert (first["output_config"]["format"]["type"], "tool_choice" in first) == ("json_schema", False)
    marked = {"type": "text", "text": PREFIX, "cache_control": {"type": "ephemeral"}}
    assert first["messages"][0]["content"][0] == second["messages"][0]["content"][0] == marked
    assert (first["max_tokens"], client.usage.versions) == (2600, {"claude-x-1"})


async def test_an_older_claude_answers_through_a_tool_and_a_refusal_costs_one_call(tmp_path):
    old = error(400, "'claude-3' does not support output format.")
    with serve(in_turn(old, claude(SAID, "tool_use", "tool_use"), claude("", "refusal"))) as server:
        async with client_of(at_root(server), tmp_path, "anthropic:claude-3") as client:
            assert (await ask(client)).said == "hello"
            with pytest.raises(BadReply, match="refused"):
                await ask(client, "again")


async def test_geminis_rate_limit_and_overload_are_retried(tmp_path):
    def failure(code, said, **more):
        return Raw(code, {"error": {"code": code, "message": said, "status": "X", **more}}, {})

    limited = failure(429, "You exceeded your current quota.", details=[{"retryDelay": "0s"}])
    long = failure(400, "The input token count (20000) exceeds the maximum number of tokens allowed (8000).")
    with serve(in_turn(limited, failure(503, "Overloaded. Retry in 1ms"), gemini(SAID), long)) as server:
        async with client_of(at_root(server), tmp_path, "google_genai:gemini-x") as client:
            assert (await ask(client)).said == "hello"
            with pytest.raises(TooLong):
                await ask(client, LINE * 2000)
    assert (len(server.requests), client.usage.tokens, client.context_tokens) == (4, 13, 8000)
    assert server.requests[0]["generationConfig"]["maxOutputTokens"] == 2600


@pytest.mark.parametrize(("model", "requests"), [("gpt-5", 2), ("openai/o3-mini", 2), ("campus-alias", 4)])
async def test_a_reasoning_model_at_another_address_gets_what_it_takes(tmp_path, model, requests):
    def reasoning(request):
        if "max_tokens" in request:
            return error(400, "Unsupported parameter: 'max_tokens' is not supported with this model.")
        if "temperature" in request:
            return error(400, "Unsupported value: 'temperature' does not support 0.3 with this model.")
        return SAID

    with serve(reasoning) as server:
        async with client_of(server, tmp_path, f"openai:{model}") as client:
            assert [await ask(client, prompt) for prompt in ("one", "two")]
    assert len(server.requests) == requests
    assert server.requests[-1]["max_completion_tokens"] == 2600


@pytest.mark.parametrize(("model", "marked"), [("gpt-4.1", False), ("gpt-5.6", True)])
async def test_openais_calls_with_one_prefix_have_one_schema(tmp_path, model, marked):
    with serve(in_turn({"Note": SAID, "Count": None}, {"Note": None, "Count": {"lines": 1}})) as server:
        async with client_of(server, tmp_path, f"openai:{model}") as client:
            await ask(client, f"{PREFIX} Say it.", family=FAMILY)
            for _ in range(2):
                assert (await ask(client, f"{PREFIX} Count.", Count, family=FAMILY)).lines == 1
    first, second = server.requests
    assert first["response_format"] == second["response_format"]
    assert first.get("prompt_cache_key") == second.get("prompt_cache_key")
    assert ("prompt_cache_breakpoint" in json.dumps(first["messages"])) == marked


async def test_a_model_that_fills_the_wrong_key_is_asked_plainly(tmp_path):
    with serve(in_turn({"Note": None, "Count": {"lines": 1}}, SAID)) as server:
        async with client_of(server, tmp_path, "openai:gpt-4o") as client:
            assert (await ask(client, PREFIX + " Say it.", family=FAMILY)).said == "hello"
    assert server.requests[1]["response_format"]["json_schema"]["name"] == "Note"


def test_a_strict_schema_has_no_default_no_optional_key_and_nothing_beside_a_reference():
    class Outer(Reply):
        format: Note = Field(description="The note")
        default: list[int] = Field([], max_length=3)

    schema = strict(Outer.model_json_schema(), ["maxItems", "format"])
    assert schema["required"] == ["format", "default"]
    assert schema["properties"]["format"] == {"description": "The note", "anyOf": [{"$ref": "#/$defs/Note"}]}
    assert set(schema["properties"]["default"]) == {"items", "title", "type"}


async def test_a_temperature_is_sent_and_is_another_request_and_the_version_outlasts_the_run(tmp_path):
    with serve(lambda _: SAID) as server:
        for _ in range(2):
            async with client_of(server, tmp_path, "openai:gpt-4o") as client:
                for temperature in (None, 0.0):
                    await ask(client, temperature=temperature)
    assert [request.get("temperature") for request in server.requests] == [None, 0.0]
    assert (client.usage.cached, client.usage.versions) == (2, {"m"})


AZURE = "https://uni.openai.azure.com"


@pytest.mark.parametrize(
    ("llm", "given", "url", "model"),
    [
        ("azure:x", f"{AZURE}/openai/deployments/d/chat/completions?api-version=2025-01-01", f"{AZURE}/openai/v1", "d"),
        ("azure:d", f"{AZURE}/openai/responses?api-version=2025-04-01-preview", f"{AZURE}/openai/v1", "d"),
        ("azure:d", f"{AZURE}/openai/v1/", f"{AZURE}/openai/v1", "d"),
        ("azure:d", f"{AZURE}/", f"{AZURE}/openai/v1", "d"),
        ("azure:x", "https://example.edu/ai/openai/deployments/d", "https://example.edu/ai/openai/v1", "d"),
        ("openai:m", "https://example.edu/openai/v1/chat/completions", "https://example.edu/openai/v1", "m"),
    ],
)
def test_an_address_is_cut_back_to_the_root_of_its_api(llm, given, url, model):
    provider = choose_provider(Settings(llm=llm, base_url=given))
    assert (provider.url, provider.model) == (url, model)


def test_ollama_is_known_by_its_port_under_any_name():
    assert choose_provider(Settings(llm="openai:m", base_url="http://localhost:11434/v1")).context_tokens == 4096


@pytest.mark.parametrize(("setting", "context"), [(None, 32_768), (8000, 8000), (100_000, 32_768)])
async def test_ollama_is_asked_for_its_context_and_told_not_to_think(tmp_path, setting, context):
    with serve(lambda request: SAID if "messages" in request else Raw(body={})) as server:

        def running(self: BaseHTTPRequestHandler):
            loaded = [{"name": "qwen3:latest", "context_length": 32_768}] if server.requests else []
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"models": loaded}).encode())

        server.RequestHandlerClass = type("Ollama", (server.RequestHandlerClass,), {"do_GET": running})
        async with client_of(server, tmp_path, "ollama:qwen3", context_tokens=setting) as client:
            await ask(client)
    load, chat = server.requests
    assert (load["path"], client.context_tokens) == ("/api/generate", context)
    assert (chat["reasoning_effort"], chat["max_tokens"]) == ("none", 600)


def test_one_flagged_transcript_costs_only_its_own_team(tmp_path):
    for n, extra in enumerate(([("A0", "the detonator goes here")], [])):
        write_meeting(tmp_path / f"t{n}.csv", extra + talk([f"{name}{n}" for name in "ABC"], shift=n), team=f"Team {n}")

    def wary(request):
        return error(400, "Invalid prompt: flagged", "invalid_prompt") if "detonator" in prompt_of(request) else None

    with serve(wary) as server, Course(tmp_path, llm="openai:m", base_url=server.url) as course:
        assert not course.run().llm.failure
        assert {item.team: item.drafted_by for item in course.feedback()} == {"Team 0": "rules", "Team 1": "openai:m"}


def test_a_runs_two_long_calls_share_their_schema_and_prefix_at_a_hosted_model(small_course):
    def hosted(request):
        wanted = re.search(r'under the key "(\w+)"', prompt_of(request))
        return {wanted[1]: sensible(request)} if wanted else None

    with serve(hosted) as server, Course(small_course, llm="openai:gpt-4o", base_url=server.url) as course:
        assert not course.run().llm.refused
        assert [item.drafted_by for item in course.feedback()] == ["openai:gpt-4o"]
    reading, writing = (request for request in server.requests if shape_of(request) == "Answer")
    assert reading["response_format"] == writing["response_format"]
    assert prompt_of(reading).partition("\n</data>")[0] == prompt_of(writing).partition("\n</data>")[0]
