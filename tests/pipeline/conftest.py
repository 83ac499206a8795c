import pytest

from tests.support.term import BLUE, RED, Term, said


@pytest.fixture
def term(tmp_path):
    """Two teams with a roster and one meeting each, not yet run."""
    term = Term(tmp_path / "course")
    term.roster()
    term.meeting("red 2026-09-14.vtt", said(RED, "red 1"))
    term.meeting("blue 2026-09-15.vtt", said(BLUE, "blue 1"))
    return term


@pytest.fixture
def sent(term):
    """The same, with every draft approved and sent."""
    term.run()
    term.approve_all()
    assert len(term.send()) == 12
    return term
