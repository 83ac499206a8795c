import shutil

import pandas as pd
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Status
from teamlens.live import Watcher
from teamlens.pipeline import Course
from teamlens.store.experiment import Arm, Experiment
from teamlens.studies import assign, end_experiment, feedback_effects
from teamlens.studies.assignment import draw
from tests.studies.classes import TEAMS, marks, meet, members, roster, write_class
from tests.support.captions import even, one_voice, settle, speak
from tests.support.command import teamlens

ARMS = draw(TEAMS, list(Arm), 7)
FIRST = {arm: next(team for team in TEAMS if ARMS[team] == arm) for arm in Arm}


@pytest.fixture(scope="module")
def _drafted(tmp_path_factory):
    with Course(write_class(tmp_path_factory.mktemp("class")), level="both") as course:
        course.run()
    return course.folder


@pytest.fixture
def course(_drafted, tmp_path):
    """Eight teams that have drafts of both levels, and no assignment yet."""
    with Course(shutil.copytree(_drafted, tmp_path / "course")) as opened:
        yield opened


def waiting(course):
    return {(item.team, item.level) for item in course.feedback() if item.status == "draft"}


def due(arms=ARMS):
    return {(team, level) for team, arm in arms.items() for level in ("team", "individual") if arm.gets(level)}


def message(course, team, level="team"):
    return next(i for i in course.feedback() if (i.team, i.level) == (team, level) and i.status != "superseded")


def test_teams_are_assigned_from_a_roster_alone_and_their_arm_beats_the_level(tmp_path):
    roster().to_csv(tmp_path / "roster.csv", index=False)
    assert assign(tmp_path, seed=7).added == ARMS
    done = teamlens("run", write_class(tmp_path), "--level", "individual")
    assert f"Assigned to no feedback: {FIRST[Arm.NONE]}, " in done.stdout
    assert "--level does not" in done.stdout
    with Course(tmp_path) as course:
        assert waiting(course) == due()
        assert "Ada" not in Experiment(course.store.database).assignment().model_dump_json()


def test_what_was_drafted_or_approved_before_the_draw_cannot_reach_a_control_team(course):
    control = message(course, FIRST[Arm.NONE])
    edited = course.store.feedback.edit(control, "My own words.", "Ines")
    treated = message(course, FIRST[Arm.TEAM])
    course.approve(edited.id, treated.id)
    previewed, pages = course.preview("files"), course.report().student_pages
    assert "Your part in the meetings" in pages[0].read_text(encoding="utf-8")

    assign(course.folder, seed=7)
    assert not any(page.exists() for page in pages)
    assert waiting(course) == due() - {(treated.team, "team")}
    kept = course.store.feedback.get(control.id)
    assert (kept.status, kept.text) == ("rejected", "My own words.")
    for act in (lambda: course.approve(kept.id), lambda: course.redraft(kept)):
        with pytest.raises(TeamLensError, match=r"assigns .* to no feedback"):
            act()
    with pytest.raises(TeamLensError, match="nothing to undo"):
        course.store.feedback.undo(kept, "Ines")
    assert {o.parcel.feedback.team for o in course.send("files", only=previewed) if o.status == "sent"} == {
        treated.team
    }
    pages = [page.read_text(encoding="utf-8") for page in course.report().student_pages]
    assert len(pages) == 3
    assert not any("My own words" in page or "Your part in the meetings" in page for page in pages)


def test_delivery_has_its_own_guard(course):
    assign(course.folder, seed=7)
    item = next(item for item in course.feedback() if item.team == FIRST[Arm.NONE])
    course.store.feedback.change(item, "a script", "approve", status=Status.APPROVED, approval=item.seal())
    assert {(o.status, o.detail) for o in course.send("files")} == {
        ("waiting", f"The experiment assigns {item.team} to no feedback.")
    }
    assert not (course.folder / "outbox").exists()


def test_there_is_no_second_draw(course):
    first = assign(course.folder).assignment
    assert first.teams == draw(TEAMS, list(Arm), first.seed)
    assert assign(course.folder).assignment == first
    for change in ({"seed": first.seed + 1}, {"arms": ["none", "both"]}):
        with pytest.raises(TeamLensError, match="A second draw would no longer be random"):
            assign(course.folder, **change)
    end_experiment(course.folder)
    with pytest.raises(TeamLensError, match="ended on"):
        assign(course.folder)
    course.run()
    assert {team for team, level in waiting(course) if level == "team"} == set(TEAMS)


def test_too_few_teams_and_unknown_arms_are_refused(tmp_path):
    roster(TEAMS[:5]).to_csv(tmp_path / "roster.csv", index=False)
    with pytest.raises(TeamLensError, match=r"5 teams, and 4 arms need 8.*--arms none,both"):
        assign(tmp_path)
    with pytest.raises(TeamLensError, match="two or more of none, team"):
        assign(tmp_path, arms=["none", "placebo"])
    assert set(assign(tmp_path, arms=["Both, none"]).added.values()) == {"none", "both"}


def test_a_later_team_waits_until_it_is_drawn(course):
    assign(course.folder, seed=7)
    write_class(course.folder, [*TEAMS, "Team 9"])
    assert "no drafts: Team 9" in course.run().experiment[-1]
    assert waiting(course) == due()
    result = assign(course.folder)
    assert result.assignment.teams == ARMS | result.added
    course.run()
    assert waiting(course) == due(ARMS | {"Team 9": result.added["Team 9"]})


def test_a_renamed_team_keeps_its_arm(course):
    assign(course.folder, seed=7)
    old = FIRST[Arm.NONE]
    for path in course.folder.glob("*.csv"):
        path.write_text(path.read_text(encoding="utf-8").replace(old, "Owls"), encoding="utf-8")
    result = assign(course.folder)
    assert (result.added, len(result.assignment.draws)) == ({}, 1) and result.assignment.arm("Owls") == "none"
    assert feedback_effects(course.folder, marks()).arms["measured"].tolist() == [2, 2, 2, 2]


def test_without_a_roster_labels_repeat_and_a_renamed_team_is_known_by_its_meetings(tmp_path):
    for team in TEAMS:
        meet(tmp_path, team, people=["P1", "P2", "P3"])
    assert assign(tmp_path, seed=7).added == ARMS
    meet(tmp_path, "Team 9", people=["P1", "P2", "P3"])
    path = tmp_path / "t1-w1.csv"
    path.write_text(path.read_text(encoding="utf-8").replace("Team 1", "Owls"), encoding="utf-8")
    record = assign(tmp_path).assignment
    assert (record.renamed, list(record.draws[1].teams)) == ({"Owls": "Team 1"}, ["Team 9"])
    table = marks().assign(name=["P1", "P2", "P3"] * 8, team=roster()["team"].replace("Team 1", "Owls"))
    result = feedback_effects(tmp_path, table)
    assert result.arms["measured"].tolist() == [2, 2, 2, 2]
    assert not any("changed team" in note for note in result.notes)


def test_the_effect_is_by_intention_to_treat(course):
    assign(course.folder, seed=7)
    table = marks()
    table["mark"] += [20 * (ARMS[team] == "both") for team in roster()["team"]]
    means = table["mark"].groupby(roster()["team"]).mean()
    by_arm = means.groupby(ARMS).mean()
    before = feedback_effects(course.folder, table)
    assert before.effects.set_index("comparison")["estimate"]["both vs none"] == pytest.approx(
        by_arm["both"] - by_arm["none"]
    )
    by_team = feedback_effects(course.folder, means.reset_index())
    assert by_team.effects["low"].tolist() == pytest.approx(before.effects["low"].tolist())

    mover, to = members(FIRST[Arm.NONE])[0], FIRST[Arm.BOTH]
    moved = roster()
    moved.loc[moved["name"] == mover, "team"] = to
    moved.to_csv(course.folder / "roster.csv", index=False)
    meet(course.folder, to, 2, [*members(to), mover])
    course.run()
    course.approve(message(course, to).id)
    assert mover in {outcome.parcel.recipient.name for outcome in course.send("files")}
    assign(course.folder)
    after = feedback_effects(course.folder, table)
    pd.testing.assert_frame_equal(after.effects, before.effects)
    assert "1 student changed team, and counted with the team of the draw." in after.notes
    assert after.arms["reached"].tolist() == [0, 0, 0, 1]


def test_those_who_opt_out_or_are_forgotten_after_the_draw_leave_the_analysis(course):
    assign(course.folder, seed=7)
    out, gone = members("Team 1")[0], members("Team 2")[0]
    course.forget(student=gone)
    roster().assign(opted_out=lambda table: table["name"] == out).to_csv(course.folder / "roster.csv", index=False)
    table = marks()
    result = feedback_effects(course.folder, table)
    pd.testing.assert_frame_equal(
        result.effects, feedback_effects(course.folder, table[~table["name"].isin([out, gone])]).effects
    )
    assert result.notes[0].startswith("2 rows left out")


def test_an_arm_without_outcomes_is_reported(course):
    with pytest.raises(TeamLensError, match="has no experiment"):
        feedback_effects(course.folder, marks())
    assign(course.folder, seed=7)
    result = feedback_effects(course.folder, marks([team for team in TEAMS if team != FIRST[Arm.TEAM]]))
    assert result.effects["comparison"].tolist() == ["individual vs none", "both vs none", "any vs none"]
    assert 'Left out for "mark", with fewer than 2 teams: team.' in result.notes
    with pytest.raises(TeamLensError, match="cannot be compared"):
        feedback_effects(course.folder, marks(FIRST.values()))


def test_only_teams_with_team_feedback_are_nudged(tmp_path):
    roster().to_csv(tmp_path / "roster.csv", index=False)
    with Course(tmp_path) as course:
        watcher = Watcher(course, "Ines")
        assign(tmp_path, seed=7)
        for rows in (lambda people: even(people, 3), one_voice):
            for arm, team in FIRST.items():
                speak(tmp_path / f"{arm}.vtt", rows(members(team)))
            board = settle(watcher)
    assert set(board.nudges) == {FIRST[Arm.TEAM], FIRST[Arm.BOTH]}
    assert board.problems == [
        f"The experiment allows no nudges for {', '.join(sorted([FIRST[Arm.NONE], FIRST[Arm.INDIVIDUAL]]))}."
    ]
