import numpy as np

from tests.support.courses import analysed


def by_name(analysis):
    return {person.speaker: person for person in analysis.participants}


def test_a_turn_survives_being_cut_into_captions_and_round_an_mm_hm():
    people = by_name(
        analysed([("A", "I drafted the page but"), ("B", "Mm-hmm."), ("A", "it is long."), ("B", "Cut it.")])
    )
    assert (people["A"].lines, people["A"].turns, people["A"].words) == (2, 1, 8)
    assert people["B"].turns == 1
    assert people["B"].answers == {"A": 1}
    assert people["A"].talk_seconds == 9


def test_overlaps_are_counted_only_where_the_times_can_show_them():
    rows = [("A", "First I would measure it"), ("B", "No let us weigh it"), ("A", "Fine by me then")]
    assert by_name(analysed(rows))["B"].overlaps is None
    people = by_name(analysed(rows, start=[0, 3, 10], end=[5, 8, 12]))
    assert (people["A"].overlaps, people["B"].overlaps) == (0, 1)


def test_chat_has_no_talk_time_and_a_backwards_line_takes_none_away():
    rows = [("A", "one two"), ("B", "three four"), ("A", "five six")]
    assert by_name(analysed(rows, medium="chat", end=np.nan))["A"].talk_seconds is None
    assert by_name(analysed(rows, start=[0, 5, 20], end=[4, 8, 11]))["A"].talk_seconds == 4


def test_staff_and_leaders_do_not_dilute_the_students_shares():
    rows = [("A", "one two"), ("B", "three four"), ("L", "a b c d"), ("S", "many words from the instructor here")]
    people = by_name(analysed(rows, {"L": "peer_leader", "S": "staff"}))
    assert [people[name].share for name in "ABLS"] == [0.5, 0.5, 0.5, None]


def test_windows_cover_the_meeting_and_a_short_remainder_joins_the_last():
    rows = [("A", "We should measure the beam again.")] * 400
    assert [(w.start, w.end) for w in analysed(rows).windows] == [(0, 900), (900, 1999.5)]
    (window,) = analysed(rows, start=np.nan, end=np.nan).windows
    assert window.start is None
    assert [part for part, value in window.parts.items() if value is not None] == ["polarity"]
