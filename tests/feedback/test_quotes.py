from hypothesis import given, settings
from hypothesis import strategies as st

from teamlens.course.quote import Quote
from teamlens.feedback.quotes import as_said, locate

WORDS = "Well, the café's Ph meter reads 7.2 so we don’t need new buffer for Łukasz".split()  # noqa: SIM905


def rows(*lines):
    return [Quote(meeting="m", line=n, speaker=who, start=None, text=text) for n, (who, text) in enumerate(lines, 1)]


@settings(derandomize=True, max_examples=60)
@given(st.integers(1, 8), st.integers(0, 12), st.integers(2, 6))
def test_any_stretch_is_found_however_the_cues_were_cut_or_the_quote_was_cased(cue, first, length):
    talk = rows(*(("A", " ".join(WORDS[at : at + cue])) for at in range(0, len(WORDS), cue)))
    stretch = " ".join(WORDS[first : first + length])
    found = locate(stretch.upper(), talk)
    assert as_said("", found) == f"“{stretch}”"
    assert all(quote.text in talk[quote.line - 1].text for quote in found[0])


def test_words_cannot_be_dropped_reordered_or_joined_from_far_apart():
    talk = rows(("A", "we should not use steel"), *[("B", "hm")] * 9, ("A", "for the frame"))
    assert locate("should not use", talk)
    assert not any(locate(words, talk) for words in ("should use steel", "steel … should", "steel for the frame", "…"))


def test_a_script_without_spaces_is_matched_too():
    assert as_said("", locate("先做实验", rows(("A", "我们应该先做实验再写报告")))) == "“先做实验”"
