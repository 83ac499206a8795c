"""Who gets a draft."""

from tests.support.term import BLUE, BRAM, CLEO, RED, said


def addressees(result):
    return {(item.team, item.addressee) for item in result.drafted}


def test_needed_gives_each_teams_message_and_a_students_only_where_there_is_something_to_say(term):
    term.meeting("red 2026-09-14.vtt", said((*RED, *[BRAM] * 7), "red 1", 120))
    drafted = addressees(term.run(level="needed"))
    assert {("Red", ""), ("Blue", ""), ("Red", BRAM)} <= drafted
    assert not {("Blue", name) for name in BLUE} & drafted


def test_a_student_who_has_stopped_coming_gets_one_check_in_which_follows_her_opt_out(term):
    for day in (21, 28):
        term.meeting(f"red 2026-09-{day}.vtt", said(RED[:2], day))
    assert ("Red", CLEO) in addressees(term.run(level="team"))
    term.approve_all()
    term.change(CLEO, opted_out="yes")
    assert CLEO not in {parcel.recipient.name for parcel in term.send()}
