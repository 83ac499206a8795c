import pytest

from teamlens.course.errors import TeamLensError
from teamlens.pipeline import Course
from tests.support.courses import PEOPLE, talk, write_meeting, write_roster

ADA, BRAM, CLEO = PEOPLE


def test_it_outlasts_runs_takes_no_drafts_place_and_goes_to_one_never_heard(small_course):
    write_roster(small_course, [*PEOPLE, "Dev Rao"])
    with Course(small_course) as course:
        course.run()
        own = [course.write("Team 1", "Come and see me.", student=student) for student in ("", "Dev Rao")]
        course.approve(*(item.id for item in own))
        write_meeting(small_course / "week2.csv", talk(shift=2))
        assert "team" in [item.level for item in course.run().drafted]
        with pytest.raises(TeamLensError, match="written by hand"):
            course.redraft(course.store.feedback.get(own[0].id))
        course.forget(meeting="week1")
        sent = [(outcome.parcel.recipient.name, outcome.parcel.text) for outcome in course.send("files")]
    assert sorted(sent) == [(name, "Come and see me.") for name in (ADA, BRAM, CLEO, "Dev Rao", "Dev Rao")]


def test_it_reaches_a_team_that_handed_in_nothing_and_follows_the_roster(small_course):
    roster = small_course / "roster.csv"
    roster.write_text(roster.read_text() + "Dev Rao,dev@example.edu,Team 2\nEla Moss,ela@example.edu,Team 2\n")
    with Course(small_course) as course:
        course.run()
        [item] = course.approve(course.write("Team 2", "Please hand in a meeting.").id)
        course.run()
        assert course.store.feedback.get(item.id).status == "approved"
        roster.write_text(roster.read_text().replace("ela@example.edu,Team 2", "ela@example.edu,Team 1"))
        course.run()
        item = course.store.feedback.get(item.id)
        assert (item.status, item.to) == ("draft", ["Dev Rao"])
        with pytest.raises(TeamLensError, match="nobody to write to"):
            course.write("Team 2", "Hello", student="Nobody Known")
        for team, student in (("Team 3", ""), ("Team 2", "Dev")):
            with pytest.raises(TeamLensError, match="to keep a note on"):
                course.note(team, "Rang.", student=student)
