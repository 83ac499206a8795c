"""Students, teams and meetings stay who they are through new names, addresses, teams and namesakes."""

import shutil

import pytest

from teamlens.intake.who_is_who import settle
from teamlens.store.experiment import Arm, Assignment, Draw, Experiment
from tests.support.term import ADA, BLUE, BRAM, CLEO, DOV, ESME, FINN, RED, Term, address, said

ALEX = "Alex Kim"


def uids(result):
    return {person.name: person.uid for person in result.intake.people}


def absences(result):
    return {(meeting.team, meeting.week): meeting.absent for meeting in result.intake.meetings if meeting.absent}


@pytest.fixture
def namesakes(term):
    term.rows += [{"name": ALEX, "email": f"{team}kim@example.edu", "team": team} for team in ("Red", "Blue")]
    term.roster()
    term.meeting("red 2026-09-14.vtt", said((*RED, ALEX), "red 1"))
    term.meeting("blue 2026-09-15.vtt", said((*BLUE, ALEX), "blue 1"))
    term.run()
    return term


def test_when_a_namesake_leaves_his_label_waits_and_the_other_gets_none_of_his_messages(namesakes):
    namesakes.remove("Redkim@example.edu")
    result = namesakes.run()
    [question] = result.intake.questions
    assert (question.label, question.team, question.candidates[0]) == (ALEX, "Red", f"{ALEX} (Redkim)")
    assert f"No longer on the roster, and will be sent nothing: {ALEX} (Redkim)." in result.changes
    for answer in ("", f"{ALEX} (Redkim)"):
        settle(namesakes.folder, question, answer)
        assert len(namesakes.run().intake.questions) == (0 if answer else 1)
        namesakes.approve_all()
        namesakes.send()
    assert {(row[1], row[3]) for row in namesakes.merged() if "kim@" in row[3]} == {("Blue", "Bluekim@example.edu")}


def test_a_meeting_from_before_namesakes_swapped_waits_though_a_send_came_between(namesakes):
    namesakes.meeting("red 2026-09-21.vtt", said((*RED, ALEX), "red 2"))
    namesakes.change("Redkim@example.edu", team="Blue")
    namesakes.change("Bluekim@example.edu", team="Red")
    namesakes.send()
    namesakes.run()
    assert {who for _, meeting, who, _ in namesakes.lines() if meeting == "red 2026-09-21"} == {*RED, ALEX}


def test_a_meeting_that_fits_two_teams_after_a_move_waits_until_it_is_filed(namesakes):
    path = namesakes.meeting("2026-09-21.vtt", said((ADA, ALEX), "red 2"))
    namesakes.change(ADA, team="Blue")
    for minutes in (5, 10):
        result = namesakes.run(window_minutes=minutes)
        assert [report.path for report in result.intake.files if "fit two teams" in report.skipped] == [path.name]
    (path.parent / "Red").mkdir()
    path.rename(path.parent / "Red" / path.name)
    namesakes.run()
    assert {(team, who) for team, name, who, _ in namesakes.lines() if name == path.stem} == {
        ("Red", ADA),
        ("Red", f"{ALEX} (Redkim)"),
    }


def test_namesakes_who_swap_teams_are_asked_about_and_never_swapped(namesakes):
    namesakes.change("Redkim@example.edu", team="Blue")
    namesakes.change("Bluekim@example.edu", team="Red")
    assert [question.label for question in namesakes.run().intake.questions] == [ALEX, ALEX]


@pytest.mark.parametrize("team", ["Red", "Blue"])
def test_a_namesake_who_arrives_takes_nothing_from_the_first(sent, team):
    before = uids(sent.run())
    sent.rows.append({"name": ADA, "email": "aq2@example.edu", "team": team})
    sent.roster()
    result = sent.run()
    assert (uids(result)[f"{ADA} (ada)"], result.intake.questions, result.drafted) == (before[ADA], [], [])
    assert f"{ADA} (aq2)" not in {speaker for _, _, speaker, _ in sent.lines()}


def test_old_lines_do_not_pass_to_a_namesake_when_a_student_changes_his_name(namesakes):
    namesakes.change("Redkim@example.edu", name="Sasha Park")
    namesakes.run()
    assert {speaker for team, _, speaker, _ in namesakes.lines() if team == "Red"} == {*RED, "Sasha Park"}


@pytest.mark.parametrize(
    "change",
    [
        lambda term: term.rename_team("Red", "Kestrel"),
        lambda term: [term.rename_team(*names) for names in (("Red", "x"), ("Blue", "Red"), ("x", "Blue"))],
        lambda term: term.change(CLEO, name="Cleo Okafor"),
        lambda term: term.change(CLEO, name="Rowan Okafor"),
        lambda term: term.change(CLEO, email="cv@example.edu"),
        lambda term: [term.change(CLEO, email="cv@example.edu"), term.rename_team("Red", "Kestrel")],
        lambda term: [
            term.change(CLEO, name="Rowan Okafor", email="ro@example.edu"),
            term.meeting("red 2026-09-14.vtt", said((ADA, BRAM, "Rowan Okafor"), "red 1")),
        ],
        lambda term: [term.change(name, team="Blue") for name in RED[:2]],
        lambda term: [term.change(name, team="Blue") for name in RED],
        lambda term: (term.folder / "red 2026-09-14.vtt").rename(term.folder / "kickoff.vtt"),
    ],
)
def test_what_was_sent_stays_sent(sent, change):
    before = sent.run()
    change(sent)
    after = sent.run()
    assert (after.drafted, sent.messages("draft", "approved"), sent.send()) == ([], [], [])
    assert set(uids(after).values()) == set(uids(before).values())
    assert set(after.intake.team_uids.values()) == set(before.intake.team_uids.values())
    assert {meeting.uid for meeting in after.intake.meetings} == {meeting.uid for meeting in before.intake.meetings}
    meetings = {(meeting.team, meeting.name) for meeting in after.intake.meetings}
    assert all((item.team, item.meeting) in meetings for item in sent.messages("sent"))


def test_a_new_team_name_keeps_approvals_dismissals_answers_and_the_experiments_arm(term):
    term.meeting("red 2026-09-14.vtt", said(("Ace", BRAM, BRAM, BRAM, BRAM, BRAM, BRAM, CLEO), "red 1", 96))
    settle(term.folder, term.run().intake.questions[0], ADA)
    term.run()
    with term.open() as course:
        draw = Draw(at="", by="", teams={"Red": Arm.BOTH, "Blue": Arm.BOTH})
        Experiment(course.store.database).save(Assignment(seed=1, arms=[Arm.BOTH], draws=[draw], salt=""))
        red = course.meetings()[-1]
        course.dismiss(red.meeting, next(one for one in red.findings if one.kind == "dominant_speaker"))
        [whole] = [
            item for item in course.feedback() if (item.team, item.level, item.status) == ("Red", "team", "draft")
        ]
        course.store.feedback.edit(whole, "Hello, Red.", "me")
    term.approve_all()
    term.rename_team("Red", "Kestrel")
    result = term.run()
    assert (result.changes, result.scored, result.intake.questions) == (["Red is now called Kestrel."], 0, [])
    assert [(item.id, "name that has changed" in item.note) for item in result.withdrawn] == [(whole.id, True)]
    assert term.run(window_minutes=5).scored == 2
    with term.open() as course:
        assert "dominant_speaker" not in {one.kind for analysis in course.meetings() for one in analysis.standing}
    assert [parcel.feedback.team for parcel in term.send()].count("Kestrel") == 3


def test_with_no_roster_a_renamed_folder_and_a_corrected_label_stay_sent_and_so_they_do_once_a_roster_comes(tmp_path):
    term = Term(tmp_path)
    term.meeting("red/week1.vtt", said(("Ada", "Brahm", CLEO), 1))
    term.run()
    term.approve_all()
    term.send()
    (tmp_path / "red").rename(tmp_path / "kestrels")
    assert term.run().drafted == []
    term.meeting("kestrels/week1.vtt", said(("Ada", "Bram", CLEO), 1))
    assert term.run().drafted == []
    term.roster()
    assert term.run().drafted == []
    assert {(item.team, item.addressee) for item in term.messages()} == {("Red", name) for name in ("", *RED)}


def test_a_student_who_moves_is_one_student_and_missed_nothing_before_she_joined(term):
    term.meeting("red 2026-09-21.vtt", said(RED[:2], "red 2"))
    term.meeting("blue 2026-09-22.vtt", said(BLUE, "blue 2"))
    before = term.run()
    term.change(CLEO, team="Blue")
    term.meeting("red 2026-09-28.vtt", said(RED[:2], "red 3"))
    term.meeting("blue 2026-09-29.vtt", said((*BLUE, CLEO), "blue 3"))
    after = term.run()
    assert (uids(after), after.changes) == (uids(before), [f"{CLEO} moved from Red to Blue."])
    assert absences(after) == absences(before) == {("Red", "2026-W39"): [CLEO]}
    term.meeting("blue 2026-09-08.vtt", said(BLUE, "late"))
    assert absences(term.run()) == absences(before)


def test_a_student_who_leaves_keeps_her_lines_is_sent_nothing_and_can_come_back(term):
    before, row = uids(term.run()), term.row(CLEO)
    term.remove(CLEO)
    result = term.run()
    assert (result.intake.questions, [person.name for person in result.intake.former]) == ([], [CLEO])
    term.approve_all()
    assert address(CLEO) not in {parcel.recipient.email for parcel in term.send()}
    term.rows.append(row)
    term.roster()
    assert uids(term.run()) == before


def test_an_opt_out_survives_a_new_name_and_address_in_a_fresh_download(term):
    term.change(CLEO, opted_out="yes")
    term.run()
    del term.row(CLEO)["opted out"]
    for cells in ({"name": "Cleo Okafor"}, {"email": "co@example.edu"}):
        term.rows[2].update(cells)
        term.roster()
        term.run()
        assert {speaker for _, _, speaker, _ in term.lines()} == {ADA, BRAM, *BLUE}


HIS = [text for who, text in said(RED, "red 1") if who == BRAM]


@pytest.mark.parametrize("label", [BRAM, "Bram's iPad", "SPEAKER_01"])
def test_a_forgotten_student_stays_so_without_his_row_and_under_a_new_team_name(term, label):
    term.meeting("red 2026-09-14.vtt", said((ADA, label, CLEO), "red 1"))
    for question in term.run().intake.questions:
        settle(term.folder, question, BRAM)
    term.run()
    term.forget(student=BRAM)
    term.remove(BRAM)
    term.rename_team("Red", "Kestrel")
    term.meeting("red 2026-09-21.vtt", said((ADA, "Bram (he/him)", CLEO), "red 2"))
    assert term.run().intake.questions == []
    assert {speaker for _, _, speaker, _ in term.lines()} == {ADA, CLEO, *BLUE}
    assert not [words for words in (*HIS, "Bram", "Oyelaran") if words in term.stored()]


def test_a_forgotten_students_lines_do_not_come_back_as_his_namesakes(namesakes):
    namesakes.forget(student="Redkim@example.edu")
    namesakes.remove("Redkim@example.edu")
    namesakes.change("Bluekim@example.edu", team="Red")
    namesakes.meeting("red 2026-09-21.vtt", said((*RED, ALEX), "red 2"))
    namesakes.run()
    spoke_in = {meeting for _, meeting, speaker, _ in namesakes.lines() if speaker == ALEX}
    assert spoke_in == {"blue 2026-09-15", "red 2026-09-21"}


def test_a_label_that_a_forgotten_student_shared_is_held_back_until_it_is_settled(namesakes):
    namesakes.change("Bluekim@example.edu", team="Red")
    rows = said((*RED, ALEX), "red 2")
    namesakes.meeting("red 2026-09-21.vtt", rows)
    namesakes.run()
    namesakes.forget(student="Redkim@example.edu")
    assert rows[3][1] not in namesakes.stored()
    namesakes.remove("Redkim@example.edu")
    [question] = namesakes.run().intake.questions
    assert rows[3][1] not in namesakes.stored()
    settle(namesakes.folder, question, ALEX)
    namesakes.run()
    his = {name for team, name, who, _ in namesakes.lines() if (team, who) == ("Red", ALEX)}
    assert his == {"red 2026-09-21"}


def test_a_forgotten_students_row_is_not_taken_for_that_of_a_namesake_who_leaves(namesakes):
    namesakes.change("Bluekim@example.edu", team="Red")
    namesakes.run()
    namesakes.forget(student="Redkim@example.edu")
    namesakes.remove("Bluekim@example.edu")
    namesakes.run()
    assert "Redkim@" not in namesakes.stored()


def test_a_forgotten_name_in_another_teams_talk_is_erased_or_still_hidden_from_an_llm(term):
    term.row(CLEO)["name"] = "Grace Vance"
    term.roster()
    term.meeting("red 2026-09-14.vtt", said((ADA, BRAM, "Grace Vance"), "red 1"))
    term.meeting("blue 2026-09-15.vtt", [*said(BLUE, "blue 1"), (DOV, "we could ask oyelaran and grace for it")])
    term.run()
    term.forget(student=BRAM)
    term.forget(student="Grace Vance")
    for _ in range(2):
        assert "oyelaran" not in term.stored().lower()
        with term.open() as course:
            assert "Grace" in [person.name for person in course.store.meetings.intake().everyone]
        term.run()


@pytest.mark.parametrize("file", ["red 2026-09-14.vtt", "red 2026-09-14 (1).vtt", "download.csv"])
def test_a_forgotten_meeting_stays_so_when_it_comes_again_with_a_word_changed(term, file):
    term.run()
    term.forget(meeting="2026-09-14")
    (term.folder / "red 2026-09-14.vtt").unlink()
    rows = said(RED, "red 1")
    term.meeting(file, [(ADA, f"Well, {rows[0][1]}"), *rows[1:]])
    term.meeting("red 2026-09-21.vtt", said(RED, "red 2"))
    assert [meeting.name for meeting in term.run().intake.meetings] == ["blue 2026-09-15", "red 2026-09-21"]


def test_a_new_meeting_in_a_forgotten_ones_file_is_read(term):
    term.meeting("sync.vtt", said((DOV, ESME, FINN), "a"))
    term.run()
    term.forget(meeting="sync")
    term.meeting("sync.vtt", said((DOV, ESME, FINN), "b"))
    assert len(term.run().intake.meetings) == 3


def test_forgetting_in_a_copy_leaves_the_originals_reports_and_a_moved_course_still_reaches_its_own(term, tmp_path):
    term.run()
    with term.open() as course:
        index = course.report(tmp_path / "pages").index
    Term(shutil.copytree(term.folder, tmp_path / "copy")).forget(student=BRAM)
    assert index.exists()
    Term(term.folder.rename(tmp_path / "moved")).forget(student=BRAM)
    assert not index.exists()


def test_meetings_go_to_their_teams_when_a_roster_of_sections_gives_way_to_one_of_teams(term):
    rows, term.rows = term.rows, [row | {"team": "Lab 1"} for row in term.rows]
    term.roster()
    assert {meeting.team for meeting in term.run().intake.meetings} == {"Lab 1"}
    term.rows = rows
    term.roster()
    result = term.run()
    assert ([meeting.team for meeting in result.intake.meetings], absences(result)) == (["Blue", "Red"], {})
