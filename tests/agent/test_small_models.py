"""A small model rates, and retells single lines. Nothing that it could get wrong about a student rests on it."""

import json

import pytest

from teamlens import Course
from teamlens.agent.client import estimate_tokens
from teamlens.eval.scripted_llm import prompt_of, reading, serve, shape_of
from tests.support.agent import MODEL, only, run
from tests.support.courses import PEOPLE, TALK, talk, write_meeting

ADA, BRAM, CLEO = PEOPLE
SMALL = {"context_tokens": 4096}


def test_a_two_hour_meeting_is_rated_in_parts_and_retold_from_the_addressees_own_lines(small_course):
    write_meeting(small_course / "week1.csv", [*talk(lines=1400), ("Instructor", " ".join(TALK * 40))])
    with serve() as server:
        _, drafts, judgment = run(small_course, server, level="both", agent=SMALL)
    assert all(comparison.llm for comparison in judgment.comparisons)
    assert all(estimate_tokens(prompt_of(request)) + request["max_tokens"] <= 4096 for request in server.requests)
    seen = {
        line.split()[0] for prompt in server.prompts("Ratings") for line in prompt.splitlines() if line[:1].isdigit()
    }
    assert len(seen) == 1401
    assert len(drafts) == 4
    for draft in drafts:
        assert draft.drafted_by == MODEL
        retold = [claim for claim in draft.claims if claim.text == "You suggested a way forward."]
        assert retold
        assert all(draft.addressee in ("", line.speaker) for claim in retold for line in claim.lines)


def test_it_takes_no_minutes_raises_no_flag_and_overrules_no_concern(small_course):
    dominated = [row for n, row in enumerate(talk(lines=60)) for row in ([row] + [(ADA, TALK[n % 11])] * 2)]
    write_meeting(small_course / "week1.csv", dominated)
    with Course(small_course) as course:
        (by_rules,) = course.run().drafted

    def eager(request):
        if shape_of(request) == "Ratings":
            return reading(request) | {"flags": [{"lines": [1], "kind": "integrity"}]}
        return None

    with serve(eager) as server:
        _, (draft,), judgment = run(small_course, server, agent=SMALL)
    assert {shape_of(request) for request in server.requests} == {"Ratings", "Retelling", "RetellingCheck"}
    assert (judgment.summary, judgment.flags, judgment.rulings) == (None, [], [])
    assert (draft.drafted_by, draft.focus, draft.step) == (MODEL, "dominant_speaker", by_rules.step)


@pytest.mark.parametrize(
    ("script", "note"),
    [
        (only("RetellingCheck", {"verdict": "different", "about": "work"}), "did not pass its check"),
        (only("RetellingCheck", {"verdict": "same", "about": "personal"}), "did not pass its check"),
        (only("Retelling", {"sentence": "You suggested 47 wheels."}), "the figure 47"),
        (only("Retelling", {"sentence": "You agreed with Jennifer."}), "names Jennifer"),
    ],
)
def test_a_retelling_that_fails_a_check_gives_way_to_the_rules(small_course, script, note):
    with serve(script) as server:
        _, (draft,), _ = run(small_course, server, agent=SMALL)
    assert draft.drafted_by == "rules"
    assert note in draft.note


def test_it_is_never_asked_to_retell_a_private_line(small_course):
    private = "I think we should move the test to Friday, because my chemotherapy is on Thursday and it wipes me out."
    write_meeting(small_course / "week1.csv", [(ADA, private), *talk()])
    with serve() as server:
        run(small_course, server, level="both", agent=SMALL)
    assert server.prompts("Retelling")
    assert not any("chemotherapy" in prompt for prompt in server.prompts("Retelling", "RetellingCheck", "Advice"))


def test_in_another_language_no_english_wording_is_mixed_in(small_course):
    answers = {
        "Retelling": {"sentence": "Propusiste otro marco"},
        "Advice": {"greeting": "Hola,", "next_step": "Probadlo juntos."},
    }
    with serve(lambda request: answers.get(shape_of(request))) as server:
        _, (draft,), _ = run(small_course, server, agent=SMALL, course={"language": "Spanish", "signature": ""})
    assert draft.text == "Hola,\n\nPropusiste otro marco.\n\nProbadlo juntos."
    assert all("in Spanish" in prompt for prompt in server.prompts("Retelling", "Advice"))


@pytest.mark.parametrize(
    ("llm", "described", "shape"),
    [
        ("llamacpp:m", {"data": [{"id": "x", "meta": {"n_ctx": 65_536, "n_params": 3_075_098_624}}]}, "Ratings"),
        ("llamacpp:m", {"data": [{"id": "x", "meta": {"n_ctx": 65_536, "n_params": 27_000_000_000}}]}, "Notes"),
        ("vllm:m", {"data": [{"id": "x", "max_model_len": 65_536}, {"id": "m", "max_model_len": 4096}]}, "Ratings"),
        (
            "ollama:m",
            {"models": [{"name": "m:latest", "context_length": 32_768, "details": {"parameter_size": "494.03M"}}]},
            "Ratings",
        ),
        ("vllm:m", "not a list of models", "Notes"),
    ],
)
def test_a_server_is_asked_how_large_its_model_is(small_course, llm, described, shape):
    def describe(handler):
        handler.send_response(200)
        handler.end_headers()
        handler.wfile.write(json.dumps(described).encode())

    with serve() as server:
        server.RequestHandlerClass = type("Described", (server.RequestHandlerClass,), {"do_GET": describe})
        run(small_course, server, llm=llm)
    assert shape_of(server.requests[0]) == shape


def test_a_student_who_made_no_clear_point_is_left_to_the_rules(small_course):
    broken = "so the um and then if it like the the one that we so yeah it was um like that"
    write_meeting(small_course / "week1.csv", [*talk(PEOPLE[:2]), *[(CLEO, broken)] * 12])
    with serve() as server:
        _, drafts, _ = run(small_course, server, level="both", agent=SMALL)
    assert {draft.addressee: draft.drafted_by for draft in drafts} == {
        "": MODEL,
        ADA: MODEL,
        BRAM: MODEL,
        CLEO: "rules",
    }
