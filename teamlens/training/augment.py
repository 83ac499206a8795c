"""Changes to a line that must not change its scores: names, dialect, spelling, punctuation and recogniser noise."""

import random
import re

NAMES = """Aaliyah Abdul Adebayo Aisha Alex Amara Ana Andre Anna Arjun Ben Bilal Carlos Chen Chidi Chloe Dan Darnell
Deepak DeShawn Diego Dmitri Ebony Elena Emeka Emma Fatima Femi Grace Hana Hassan Hiro Ibrahim Imani Ines Ivan Jack
Jamal Javier Jin Jose Joy Juan Kai Karen Keisha Kenji Kofi Kwame Latoya Layla Leo Liam Lin Lucia Luis Malik Marcus
Maria Mateo Maya Mei Mia Min Mohammed Nadia Ngozi Nia Noah Noor Olga Omar Priya Rahul Raj Ravi Rosa Sam Sara Sean
Sofia Tariq Thabo Tom Tyrone Wei Xin Yara Yuki Yusuf Zainab Zara Zoe""".split()  # noqa: SIM905

_VARIANTS = {
    "going to": ("gonna", "finna", "fixing to", "bout to"),
    "gonna": ("finna", "going to"),
    "i'm going to": ("imma", "i'ma", "i finna"),
    "i'll": ("imma", "ill", "i will be", "i go"),
    "let's": ("lets", "let us", "make we", "we finna", "let us be"),
    "want to": ("wanna", "tryna"),
    "trying to": ("tryna",),
    "have to": ("gotta", "hafta"),
    "isn't": ("ain't", "isnt", "is not"),
    "aren't": ("ain't", "are not"),
    "haven't": ("ain't", "havent"),
    "doesn't": ("don't", "doesnt", "is not"),
    "don't": ("dont", "do not", "dinnae"),
    "can't": ("cant", "cannot", "cannae"),
    "you": ("u", "ya", "y'all", "yous"),
    "your": ("ur", "yo", "yer"),
    "you're": ("ur", "you", "youre"),
    "we're": ("we", "we be", "we are"),
    "it's": ("its", "it", "it be", "it is"),
    "that's": ("thats", "that", "das"),
    "i'm": ("im", "i am", "i be"),
    "is": ("be", "is being"),
    "i think": ("i reckon", "i am thinking", "imo", "me i think"),
    "because": ("cuz", "bc", "cause", "coz"),
    "please": ("pls", "kindly", "abeg"),
    "thanks": ("thx", "ty", "cheers"),
    "okay": ("ok", "k", "aight"),
    "yeah": ("ya", "yea", "aye", "yep"),
    "really": ("rly", "hella", "mad", "proper"),
    "the": ("di", "de", "da", "the", "the"),
    "that": ("dat", "tht", "that"),
    "with": ("wid", "w", "wi"),
    "nobody has": ("ain't nobody",),
    "anything": ("nothing", "nuthin", "owt"),
    "any": ("no", "any"),
    "know": ("ken", "kno"),
    "guys": ("y'all", "fam", "lads", "yaar"),
}
_TAGS = ("bro", "man", "yaar", "lah", "innit", "fam", "mate", "dude", "na", "fr", "y'all", "sha")
_ONSETS = ("", "", *"bdfghjklmnprstvwyz", "ch", "sh", "kh", "th", "ng", "kw", "sv", "x", "q")
_RHYMES = (*"aaaeeiioou", "an", "ar", "el", "in", "ir", "ul", "un", "ai", "ou", "esh", "ith", "ak", "am", "us", "ell")
_FILLERS = ("um", "uh", "like", "you know", "so", "i mean")
_VARIANT = re.compile(r"\b(?:" + "|".join(sorted(_VARIANTS, key=len, reverse=True)) + r")\b(?!')", re.IGNORECASE)
_NAME = re.compile(r"\b(?:" + "|".join(NAMES) + r")\b")
_LONG_WORD = re.compile(r"\b[A-Za-z]{7,}\b")
_PUNCTUATION = re.compile(r"[^\w\s']+")


def strip_punctuation(text: str) -> str:
    """Write the line as a plain recogniser would."""
    return " ".join(_PUNCTUATION.sub(" ", text).lower().split()) or text


def augment(text: str, rng: random.Random, topic_words: frozenset[str] = frozenset()) -> str:
    """Make a random variant of the line. Any of `topic_words` may be masked."""
    text = _NAME.sub(lambda _: _name(rng), text)
    if rng.random() < 0.3:
        extra = _name(rng) if rng.random() < 0.85 else rng.choice(_TAGS)
        body = text.rstrip(".?! ")
        text = f"{extra}, {text}" if rng.random() < 0.5 else f"{body}, {extra}{text[len(body) :]}"
    if rng.random() < 0.06:
        text = re.sub(r"(?<=\w\w)ing\b", "in", text)
    if rng.random() < 0.2:
        text = _VARIANT.sub(lambda match: _maybe(match[0], _VARIANTS.get(match[0].lower(), ("",)), rng), text)
    if topic_words and rng.random() < 0.15:
        text = _LONG_WORD.sub(lambda m: _maybe(m[0], ("[MASK]",), rng) if m[0].lower() in topic_words else m[0], text)
    if rng.random() < 0.12:
        text = misheard(text, rng)
    chance = rng.random()
    if chance < 0.3:
        return strip_punctuation(text)
    return f"{text}." if chance > 0.7 and text[-1:].isalnum() else text


def _name(rng: random.Random) -> str:
    """Draw a name. Half are made up, as no piece into which the tokenizer cuts a name may carry a feeling."""
    if rng.random() < 0.5:
        return rng.choice(NAMES)
    return "".join(rng.choice(sounds) for _ in range(rng.randint(2, 4)) for sounds in (_ONSETS, _RHYMES)).capitalize()


def _maybe(word: str, variants: tuple[str, ...], rng: random.Random) -> str:
    return rng.choice(variants) if rng.random() < 0.6 else word


def misheard(text: str, rng: random.Random) -> str:
    words = text.split()
    if len(words) < 4:
        return text
    at = rng.randrange(len(words))
    words[at : at + 1] = rng.choice(
        [[], [words[at]] * 2, [rng.choice(_FILLERS), words[at]], [words[at][:1] + words[at][2:]]]
    )
    return " ".join(words)
