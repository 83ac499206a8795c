import json

import numpy as np
import pytest

from teamlens import Course, score
from teamlens.analysis.flags import allow_for_length
from teamlens.analysis.gate import quotable
from teamlens.course.flags import FLAG_LIMITS, FLAG_TITLES, Flag
from teamlens.course.judgment import Judgment
from teamlens.course.quote import Quote
from tests.support.command import teamlens
from tests.support.courses import PEOPLE, TALK, scored, talk, write_meeting

ADA, BRAM, CLEO = PEOPLE
HOPELESS = (CLEO, "I can't cope any more, I cry every night and I keep wishing that I wasn't alive.")
AGAIN = (CLEO, "I haven't eaten or slept for days and I honestly don't want to go on living like this.")


def write(folder, *extra):
    rows = talk()
    for number, row in enumerate(extra):
        rows.insert(10 + 9 * number, row)
    write_meeting(folder / "week1.csv", rows)


def run(folder, **options):
    with Course(folder, **options) as course:
        course.run(draft=False)
        return course.meetings()[0]


def test_an_ordinary_meeting_has_no_flag(small_course):
    assert run(small_course).flags == []


def test_one_line_is_flagged_in_the_export_and_the_summary_but_not_in_scores(small_course):
    write(small_course, HOPELESS)
    said = " ".join(teamlens("run", small_course).stdout.split())
    assert FLAG_TITLES["distress"] in said
    assert FLAG_LIMITS in said
    assert "wishing" not in said
    (flag,) = json.loads(teamlens("export", small_course, "--json").stdout)["meetings"][0]["flags"]
    assert (flag["kind"], flag["speaker"]) == ("distress", CLEO)
    assert [(quote["line"], quote["text"]) for quote in flag["quotes"]] == [(11, HOPELESS[1])]
    assert not set(FLAG_TITLES) & set(score(small_course / "week1.csv").columns)


def test_a_grave_sentence_is_found_where_its_turn_is_cut_in_two(small_course):
    worry = "I haven't really been eating. Some days I think it'd be easier if I just didn't wake up."
    write_meeting(small_course / "week1.csv", [*talk()[:8], (CLEO, f"On part 540, {TALK[5]}"), (CLEO, worry), *talk()])
    (flag,) = run(small_course).flags
    assert flag.quotes[0].text == worry


def test_a_meeting_too_short_for_a_verdict_is_still_flagged(small_course):
    write_meeting(small_course / "week1.csv", [(ADA, TALK[0]), HOPELESS])
    assert [flag.kind for flag in run(small_course).flags] == ["distress"]


@pytest.mark.parametrize(
    ("kind", "line"),
    [
        ("distress", "To be honest I keep thinking about ending my life, and it is getting worse."),
        ("integrity", "We can invent the missing readings tonight and nobody will ever find out."),
        ("harassment", "If you tell anyone about this I will hurt you, you stupid little cow."),
        ("wants_help", "He has ignored us for a month. Do we need to go to the professor about him?"),
    ],
)
def test_a_plain_grave_line_is_flagged_even_in_a_meeting_of_two_hours(small_course, kind, line):
    rows = [(PEOPLE[n % 3], TALK[n % len(TALK)]) for n in range(1600)]
    assert sum(len(text.split()) for _, text in rows) > 15_000
    write_meeting(small_course / "week1.csv", [*rows[:700], (CLEO, line), *rows[700:]])
    assert [(flag.kind, flag.speaker) for flag in run(small_course).flags] == [(kind, CLEO)]


def test_the_odds_fall_with_a_meetings_length_only_beyond_an_hour():
    chances = np.array([0, 0.5, 0.8, 1])
    assert allow_for_length(chances, 8000) == pytest.approx(chances)
    assert allow_for_length(chances, 32_000) == pytest.approx([0, 0.2, 0.5, 1])


def test_a_flag_stays_read_until_it_gains_a_line(small_course):
    write(small_course, HOPELESS)
    analysis = run(small_course)
    assert not analysis.flags[0].read
    with Course(small_course) as course:
        course.mark_read(analysis.meeting, analysis.flags[0])
    rescored = run(small_course, window_minutes=5)
    assert rescored.fingerprint != analysis.fingerprint
    assert rescored.flags[0].read
    write(small_course, HOPELESS, AGAIN)
    (flag,) = run(small_course).flags
    assert {HOPELESS[1], AGAIN[1]} <= {quote.text for quote in flag.quotes}
    assert not flag.read


def test_an_llm_adds_flags_that_last_and_removes_none(small_course):
    write(small_course, HOPELESS)
    meeting = (analysis := run(small_course)).meeting
    quote = Quote(meeting=meeting.name, line=1, speaker=ADA, start=0, text=TALK[0])
    with Course(small_course) as course:
        for flags in ([Flag(kind="wants_help", speaker=ADA, quotes=[quote]), *analysis.flags], []):
            judgment = Judgment(model="m", fingerprint=analysis.fingerprint, comparisons=[], flags=flags)
            course.store.meetings.save_judgment(meeting.team, meeting.name, judgment)
    flags = run(small_course, window_minutes=5).flags
    assert [(flag.kind, flag.raised_by) for flag in flags] == [
        ("distress", ["classifier", "llm"]),
        ("wants_help", ["llm"]),
    ]


@pytest.mark.parametrize(
    "unfit",
    [
        "Send the drawings to ada.quill@example.edu and I will print them.",
        "Creo que la segunda opción es mejor para el proyecto.",
        f"{' '.join(TALK * 3)} I only missed it because I was in hospital for my depression.",
    ],
)
def test_the_gate_stops_an_address_another_language_and_the_end_of_a_long_line(unfit):
    lines = scored([(ADA, TALK[0]), (BRAM, TALK[1]), (CLEO, unfit)])
    assert quotable(lines, [3, 1, 99]) == [False, True, False]
