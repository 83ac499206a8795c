"""Whatever goes out follows the roster and the opt-outs as they are now, and not as they were at the last run."""

import json
import re
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

import pandas as pd
import pytest

from teamlens import Course, Progress, TeamLensError
from teamlens.course.feedback import Claim
from teamlens.course.quote import Quote
from teamlens.eval.scripted_llm import sensible, serve
from teamlens.store.locks import catch_up_lock
from tests.support.command import teamlens
from tests.support.term import ADA, BLUE, BRAM, CLEO, RED, Term, address, said

HERS = [text for who, text in said(RED, "red 1") if who == CLEO]


def quote_her(term):
    """Which lines a draft quotes depends on the models, so the team's draft is given one of hers."""
    with term.open() as course:
        item = next(item for item in course.feedback() if (item.team, item.level) == ("Red", "team"))
        quote = Quote(meeting=item.meeting, line=3, speaker=CLEO, start=10, text=HERS[0])
        text = f"Hello team,\n\nWell put: “{HERS[0]}”"
        return course.store.feedback.change(
            item, "teamlens", "redraft", text=text, drafted_text=text, evidence=[quote], claims=[]
        )


@pytest.fixture
def changed(term):
    """All is approved. Then one student opts out, and another's address is corrected."""
    term.run()
    quote_her(term)
    term.approve_all()
    term.change(CLEO, opted_out="yes")
    term.change(BRAM, email="b.oyelaran@example.edu")
    return term


def test_a_send_reaches_neither_who_opted_out_nor_an_old_address_and_says_why(changed):
    done = teamlens("send", changed.folder, "--via", "files")
    assert done.returncode == 3
    assert f"Opted out: {CLEO}" in done.stderr and "to b.oyelaran@example.edu" in done.stderr
    assert "was withdrawn" in done.stderr
    assert {row[3] for row in changed.merged()} <= {address(name) for name in (ADA, *BLUE)}
    changed.approve_all()
    changed.send()
    assert {row[3] for row in changed.merged()} == {"b.oyelaran@example.edu", *map(address, (ADA, *BLUE))}
    assert not [text for text in HERS if text in str(changed.merged())]


def test_reports_and_the_export_hold_none_of_her_words_and_no_page_of_hers(changed):
    with changed.open() as course:
        course.report()
        exported = json.dumps(course.export())
    pages = {path.name: path.read_text(errors="replace") for path in changed.folder.glob("reports/**/*.*")}
    assert not [name for name in pages if "Cleo" in name]
    assert not [text for text in HERS if text in exported + "".join(pages.values()) + changed.stored()]


def test_a_redraft_shows_the_llm_none_of_her_lines(changed):
    [seen] = [item for item in changed.messages() if item.addressee == ADA]
    with serve() as server, changed.open(llm="openai:model", base_url=server.url) as course:
        with suppress(TeamLensError):  # it has just been changed, or the scripted model's draft is refused
            course.redraft(seen)
        with suppress(TeamLensError):
            course.redraft(course.store.feedback.get(seen.id))
    # Each line has a number of its own, which outlasts the replacing of names.
    numbers = [{re.search(r"\d+", text)[0] for who, text in said(RED, "red 1") if who == name} for name in (ADA, CLEO)]
    shown = set(re.findall(r"\d+", " ".join(server.prompts())))
    assert numbers[0] & shown and not numbers[1] & shown


def test_an_llm_is_sent_nothing_more_once_the_roster_changes_under_it(term):
    def script(request):
        term.change(CLEO, opted_out="yes")
        return sensible(request)

    with serve(script) as server:
        result = term.run(llm="openai:model", base_url=server.url, agent={"concurrency": 1})
    assert len(server.prompts()) == 1 and "roster.csv changed" in result.llm.failure


def test_catching_up_reads_no_new_meeting_and_the_next_run_still_names_it(term):
    term.run()
    term.meeting("red 2026-09-21.csv", said(RED, "red 2"))
    term.change(CLEO, opted_out="yes")
    with term.open() as course:
        assert len(course.export()["meetings"]) == 2
    result = term.run()
    assert [report.path for report in result.fresh] == ["red 2026-09-21.csv"]
    assert {item.period for item in result.drafted} == {"2026-W39"}


def test_a_line_deleted_from_a_transcript_after_approval_does_not_go_out(term):
    term.run()
    quote_her(term)
    term.approve_all()
    term.meeting("red 2026-09-14.vtt", [row for row in said(RED, "red 1") if row[1] != HERS[0]])
    assert HERS[0] not in "".join(parcel.text for parcel in term.send())


def test_an_opt_out_holds_where_the_transcripts_are_gone_or_were_tables(tmp_path, term):
    (term.folder / "red 2026-09-14.vtt").unlink()
    with term.open() as course:
        course.run(tables=[pd.DataFrame(said(RED, "red 1"), columns=["speaker", "text"])])
    (term.folder / "blue 2026-09-15.vtt").unlink()
    term.change(CLEO, opted_out="yes")
    with term.open() as course:
        meetings = course.export()["meetings"]
    assert [{one["speaker"] for one in meeting["participants"]} for meeting in meetings] == [set(BLUE), {ADA, BRAM}]


def test_an_opt_out_that_only_the_run_was_told_of_does_not_lapse(term, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TEAMLENS_READING__OPTED_OUT", json.dumps([CLEO]))
        term.run()
    with Course(term.folder) as course:
        assert HERS[0] not in json.dumps(course.export()) + term.stored()


def test_nothing_goes_out_while_the_roster_is_gone_or_unreadable(term):
    term.run()
    term.approve_all()
    (term.folder / "roster.csv").write_bytes(b'name,email,opted out\n"Ada')
    with pytest.raises(TeamLensError, match="who opted out"):
        term.send()
    (term.folder / "roster.csv").unlink()
    with pytest.raises(TeamLensError, match=r"roster\.csv, is gone"):
        term.send()
    term.roster()
    assert len(term.send()) == 12


def test_an_opt_out_takes_only_her_copies_and_her_words_out_of_the_outbox_and_says_so(term):
    term.run()
    quoting = quote_her(term)
    term.approve_all()
    term.send()
    before = term.merged()
    term.change(CLEO, opted_out="yes")
    changes = " ".join(term.run().changes)
    assert "outbox" in changes and quoting.id in changes
    assert term.merged() == [row for row in before if row[0] != quoting.id and row[2] != CLEO]
    assert len(list(term.folder.glob("outbox/*/*.md"))) == len(term.merged()) == 8


def test_a_team_message_that_holds_none_of_her_words_stays_for_the_others(term):
    term.run()
    with term.open() as course:
        [item] = [item for item in course.feedback() if (item.team, item.level) == ("Red", "team")]
        course.approve(course.store.feedback.edit(item, "Good work, all of you.", "me").id, by="me")
    term.send()
    term.change(CLEO, opted_out="yes")
    term.run()
    assert [row[2] for row in term.merged()] == [ADA, BRAM]
    assert len(list(term.folder.glob("outbox/*/*.eml"))) == 2


def test_withheld_words_never_count_against_anyone(term):
    despair = [
        "I give up, this project is hopeless and we should quit.",
        "There is no point, let's just drop the whole course.",
        "I'm done with this, we are never going to finish it.",
        "Honestly we should abandon the project altogether.",
        "I want to quit, nothing we do will ever work.",
    ]
    term.meeting("red 2026-09-14.vtt", said(RED, "red 1") + [(who, text) for text in despair for who in (BRAM, CLEO)])

    def blamed():
        term.run()
        with term.open() as course:
            return [f.speaker for a in course.meetings() for f in a.findings if f.kind == "giving_up"]

    assert blamed() == [None]
    term.change(CLEO, opted_out="yes")
    assert not any(blamed())


@pytest.mark.parametrize("action", ["edited", "rejected"])
def test_an_id_is_not_approved_after_a_colleague_changed_its_draft_until_it_is_read(term, action):
    item = term.run().drafted[0]
    with term.open() as course:
        messages = course.store.feedback
        messages.edit(item, "Other words.", "Jo") if action == "edited" else messages.reject(item, "Jo")
    refused = teamlens("approve", term.folder, item.id)
    assert refused.returncode == 1 and f"{action} by Jo" in refused.stderr
    assert term.messages("approved") == []
    teamlens("drafts", term.folder, "--full")
    assert teamlens("approve", term.folder, item.id).returncode == 0


def test_an_opt_out_in_the_settings_counts_beside_one_that_the_run_was_given(term):
    term.run(reading={"opted_out": [BRAM]})
    (term.folder / "teamlens.toml").write_text(f'[reading]\nopted_out = ["{CLEO}"]\n')
    with term.open() as course:
        assert {one["speaker"] for one in course.export()["meetings"][1]["participants"]} == {ADA}


def test_a_send_stops_when_the_roster_is_downloaded_again_under_it(term):
    class Meanwhile(Progress):
        def advance(self, steps=1):
            term.row(CLEO)["opted out"] = "yes"
            term.roster("roster (1).csv")

    term.run()
    term.approve_all()
    with term.open() as course:
        first, *rest = course.send("files", progress=Meanwhile())
    assert first.status == "sent"
    assert all(outcome.status == "waiting" and "roster (1).csv changed" in outcome.detail for outcome in rest)
    assert CLEO not in {parcel.recipient.name for parcel in term.send()}


@pytest.mark.parametrize("command", [Term.run, lambda term: term.forget(student=CLEO)], ids=["run", "forget"])
def test_a_command_waits_for_a_catch_up_that_outlasts_its_own_patience(term, command):
    term.run()
    with term.open() as course, ThreadPoolExecutor() as pool:
        with catch_up_lock(course.store):
            running = pool.submit(command, term)
            assert not wait([running], timeout=1.5).done
        assert running.exception() is None


@pytest.mark.parametrize(("drafted_by", "stays"), [("rules", True), ("openai:model", False)])
def test_a_sentence_that_rests_on_her_line_goes_only_if_it_may_retell_it(term, drafted_by, stays):
    [item] = [item for item in term.run().drafted if item.addressee == ADA]
    text, line = "We missed you last week.", Quote(meeting=item.meeting, line=3, speaker=CLEO, start=10, text=HERS[0])
    with term.open() as course:
        wording = {"text": text, "drafted_text": text, "evidence": [], "claims": [Claim(text=text, lines=[line])]}
        course.approve(course.store.feedback.change(item, "teamlens", "redraft", drafted_by=drafted_by, **wording).id)
    term.send()
    term.change(CLEO, opted_out="yes")
    changes = " ".join(term.run().changes)
    assert ([row[5] for row in term.merged()] == [text], f"(to {ADA})" in changes) == (stays, not stays)
    assert HERS[0] not in term.stored()
