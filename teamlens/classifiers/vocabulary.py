"""Which words say what a meeting is about."""

from teamlens.classifiers.lexicon import usual_part

_FUNCTION = """
a about after again all already also an and any anyway are as at be because been before but by can could did do does
down first for from had has have he her here him his how i if in into is isn't it it's its just like maybe might my
next no not now of off oh ok okay on once or our out over really right she should so still than that that's the their
them then there they this though to today tomorrow tonight too uh um until up very was we were what when where which
while who why will with without would yeah yet you your
"""
_VAGUE_WORDS = """
thing things stuff one ones way time same other others rest end start beginning point idea problem part bit kind sort
whole last second third best most more moment fact case side top bottom middle left back front people guys team group
meeting week day minute question answer number only reason big small little new old actual main wrong two three lot
much few real good bad morning night weekend project task work room floor world red green blue yellow purple black
white ten twenty thirty forty fifty within something anything everything someone everyone gonna wanna
"""
FUNCTION_WORDS, _VAGUE = frozenset(_FUNCTION.split()), frozenset(_VAGUE_WORDS.split())


def is_specific(word: str) -> bool:
    return word not in _VAGUE and word.removesuffix("s") not in _VAGUE and len(word) > 2 and "'" not in word


def is_specific_noun(word: str) -> bool:
    """Say whether a word names a thing. One that the lexicon lacks is likely a term of the subject."""
    return is_specific(word) and word not in FUNCTION_WORDS and usual_part(word) in ("n", "")
