"""A key's rate, the user's budget and the server's context. The refusals are worded as the vendors word them."""

import asyncio
import json
import random
import threading
import time
from contextlib import suppress

import pytest

from teamlens import Course
from teamlens.agent.client import estimate_tokens
from teamlens.agent.failures import BadReply, LLMUnavailable, TooLong, asked_wait
from teamlens.eval.scripted_llm import error, prompt_of, serve
from tests.support.courses import talk, write_meeting
from tests.support.llm import LINE, SAID, ask, billed, client_of, reply_limit


class Key:
    """OpenAI's limit of 30,000 tokens a minute, with a minute that lasts `seconds`."""

    def __init__(self, seconds, answer=None):
        self.refusals, self._answer = 0, answer
        self._rate, self._left, self._at, self._lock = 30_000 / seconds, 30_000, time.monotonic(), threading.Lock()

    def __call__(self, request):
        claim = len(prompt_of(request)) // 4 + reply_limit(request)
        said = f"for m on tokens per min (TPM): Limit 30000, Requested {claim}."
        if claim > 30_000:
            return error(429, f"Request too large {said}", "rate_limit_exceeded")
        with self._lock:
            now = time.monotonic()
            self._left, self._at = min(30_000, self._left + (now - self._at) * self._rate), now
            if claim <= self._left:
                self._left -= claim
                return self._answer
            self.refusals += 1
            wait = 1000 * (claim - self._left) / self._rate
            return error(429, f"Rate limit reached {said} Please try again in {wait:.0f}ms.", "rate_limit_exceeded")


async def test_every_call_is_answered_on_a_slow_key_with_one_pause_for_all(tmp_path):
    chance, key = random.Random(0), Key(0.1, SAID)
    prompts = [f"{n} {LINE * chance.choice((50, 500, 2000))}" for n in range(40)]
    with serve(key) as server:
        async with client_of(server, tmp_path) as client:
            answers = await asyncio.gather(*(ask(client, prompt, reply_tokens=3000) for prompt in prompts))
    assert [answer.said for answer in answers] == ["hello"] * 40
    assert 0 < key.refusals <= 16 + 2 * 40


def test_a_weeks_run_completes_on_a_slow_key_though_one_meeting_is_larger_than_a_minutes_tokens(tmp_path):
    for n, lines in enumerate((60, 300, 300, 2600)):
        write_meeting(tmp_path / f"t{n}.csv", talk([f"{name}{n}" for name in "ABC"], lines, n), team=f"Team {n}")
    with serve(Key(0.1)) as server, Course(tmp_path, llm="openai:m", base_url=server.url) as course:
        result = course.run()
        assert (result.llm.failure, result.llm.unjudged) == ("", [])
        assert [item.drafted_by for item in course.feedback()] == ["openai:m"] * 4
        assert any("larger than the provider allows" in call.error for call in course.store.calls.all())


async def test_a_limit_by_the_day_is_not_waited_for(tmp_path):
    with serve(lambda _: error(429, "tokens per day (TPD). Please try again in 7h12m3s.")) as server:
        async with client_of(server, tmp_path) as client:
            with pytest.raises(LLMUnavailable, match=r"7h12m3s.*Run again later"):
                await ask(client)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("said", "seconds"),
    [("try again in 1m6.5s.", 66.5), ("retry after 20 seconds", 20), ("'retryDelay': '37s'", 37), ("slow down", None)],
)
def test_the_wait_is_read_from_the_message(said, seconds):
    assert asked_wait(Exception(said)) == seconds


@pytest.mark.parametrize("seed", range(4))
async def test_the_budget_holds_whatever_the_replies_cost(tmp_path, seed):
    chance, bills = random.Random(seed), []

    def costly(request):
        prompt, limit = round(1.4 * estimate_tokens(prompt_of(request))), reply_limit(request)
        bills.append(prompt + limit)
        return chance.choice([billed(None, prompt, limit, "length"), billed(json.dumps(SAID), prompt, limit)])

    with serve(costly) as server:
        async with client_of(server, tmp_path, token_budget=60_000) as client:
            calls = (ask(client, f"{n} {LINE * chance.randrange(400)}") for n in range(60))
            await asyncio.gather(*calls, return_exceptions=True)
    assert 25_000 < sum(bills) == client.usage.tokens <= 60_000
    assert "budget of 60,000" in str(client.failure)


async def test_calls_wait_for_a_budget_that_only_reservations_fill(tmp_path):
    with serve(lambda _: SAID) as server:
        async with client_of(server, tmp_path, token_budget=6000) as client:
            await asyncio.gather(*(ask(client, str(n)) for n in range(20)))
    assert client.usage.tokens == 2000


async def test_a_call_that_timed_out_may_have_been_billed(tmp_path):
    release = threading.Event()
    with serve(lambda _: release.wait(30) and None) as server:
        async with client_of(server, tmp_path, token_budget=4000, timeout=0.05) as client:
            with pytest.raises(LLMUnavailable, match="budget"):
                await ask(client)
        release.set()
    assert len(server.requests) <= 1


@pytest.mark.parametrize(
    ("status", "said", "context"),
    [
        (400, "This model's maximum context length is 8192 tokens. However, your messages resulted in 9 tokens.", 8192),
        (400, "Input tokens exceed the configured limit of 16000 tokens. Your messages are too long.", 16_000),
        (400, "request (20000 tokens) exceeds the available context size (4096 tokens), try increasing it", 4096),
        (400, "The decoder prompt (length 20000) is longer than the maximum model length of 12000.", 12_000),
        (400, "prompt is too long: 20000 tokens > 10000 maximum", 10_000),
        (400, "The input token count (20000) exceeds the maximum number of tokens allowed (8000).", 8000),
        (413, "Request too large for model `m` on tokens per minute (TPM): Limit 6000, Requested 20000", 6000),
        (
            429,
            "This request would exceed the rate limit for your organization of 10,000 input tokens per minute",
            10_000,
        ),
    ],
)
async def test_a_prompt_that_is_too_long_lowers_the_room_to_the_stated_limit(tmp_path, status, said, context):
    with serve(lambda _: error(status, said)) as server:
        async with client_of(server, tmp_path) as client:
            assert client.context_tokens == 120_000
            with pytest.raises(TooLong):
                await ask(client, LINE * 2000)
    assert (client.context_tokens, client.failure, len(server.requests)) == (context, None, 1)


async def test_refusals_that_state_no_limit_halve_the_room_once(tmp_path):
    with serve(lambda _: error(413, "Request Entity Too Large")) as server:
        async with client_of(server, tmp_path) as client:
            await asyncio.gather(*(ask(client, LINE * 2000, repeat=n) for n in range(5)), return_exceptions=True)
    assert client.room == estimate_tokens(LINE * 1000)


async def test_room_for_reasoning_gives_way_to_a_prompt_that_fits(tmp_path):
    def small(request):
        fits = estimate_tokens(prompt_of(request)) + reply_limit(request) <= 8192
        return SAID if fits else error(400, "This model's maximum context length is 8192 tokens.")

    with serve(small) as server:
        async with client_of(server, tmp_path) as client:
            assert await ask(client, LINE * 700)


async def test_a_model_that_thinks_gets_more_room_and_one_that_rambles_does_not(tmp_path):
    def thinker(request):
        if "ramble" in prompt_of(request):
            return billed("and so " * (reply_limit(request) // 2), 10, reply_limit(request), "length")
        return SAID if reply_limit(request) > 5000 else billed(None, 10, reply_limit(request), "length")

    with serve(thinker) as server:
        async with client_of(server, tmp_path) as client:
            with suppress(BadReply):
                await ask(client, "ramble")
            await ask(client, "one")
            await ask(client, "two")
    assert [reply_limit(request) for request in server.requests] == [2600, 2600, 8600, 8600]
