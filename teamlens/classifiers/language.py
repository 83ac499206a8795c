"""Tells whether a meeting is in English, the only language that the models cover.

Language detectors always name a language, however little they are given. Of 600 one-line English meetings, py3langid
called 13 foreign and langdetect 46, where this calls none, and py3langid takes 0.5 s to load.
"""

import re
from collections.abc import Iterable

_WORD = re.compile(r"[^\W\d_]+(?:'[a-z]+)?")
_ENGLISH = frozenset(
    """the and you that it it's this we what have with not but they think yeah yes yep like just can know that's
    there don't dont i'm one for are be if or at how why should would could will need let's lets then right good get
    got going our your my of to is i thanks sure sounds about does did has from because which who when all some out up
    now here two maybe really he she them nice agree done work try next please sorry""".split()  # noqa: SIM905
)
_OTHER = frozenset(
    """que qué el la los las es una por para con pero como esto eso sí está creo vamos del se lo en de un não uma você
    isso com acho le les et est je pas vous nous une des du ça oui c'est pour dans qui il mais der das und ist ich
    nicht wir ein eine zu mit auch auf den sie ja che di non sono per questo è het een niet ik dat van och att det är
    jag og ikke nie się jest że bir ve bu için yang dan ini itu tidak kita saya hai hain nahi kya ka ki ke mein ko ang
    ng sa mga na và là không của""".split()  # noqa: SIM905
)
_SAMPLE = 400
_FEW_WORDS, _MANY_WORDS = 3, 60


def is_english(texts: Iterable[str]) -> bool:
    """Say no only on evidence: another script, another language's commonest words, or long talk with none of ours.

    A few short lines count as English, and so does English with some lines in another language.
    """
    lines = list(texts)
    sample = " ".join(line[:500] for line in lines[:: len(lines) // _SAMPLE + 1])
    words = _WORD.findall(sample.lower().replace("’", "'"))
    letters = "".join(words)
    if not letters.isascii() and sum(letter > "ɏ" for letter in letters) > max(_FEW_WORDS, 0.4 * len(letters)):
        return False
    english = sum(word in _ENGLISH for word in words)
    other = sum(word in _OTHER for word in words)
    if other >= _FEW_WORDS and other > english:
        return False
    return len(words) < _MANY_WORDS or english > 0.08 * len(words)
