"""Find what identifies a person without naming them: addresses, phone numbers, accounts, ids and dates of birth."""

import re
from collections.abc import Iterator

from teamlens.agent.words import WORD, look_up

Span = tuple[int, int, str]
"""A start, an end, and the kind of label that replaces it."""

_DIGIT = r"(?:zero|oh|one|two|three|four|five|six|seven|eight|nine|double|triple)"
_NUMERAL = (
    rf"(?:{_DIGIT}|ten|eleven|twelve|(?:thir|four|fif|six|seven|eigh|nine)teen"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|hundred|thousand)"
)
_NUMBER = rf"(?:\d{{1,5}}[a-z]?|{_NUMERAL}(?:[ -]{_NUMERAL}){{0,3}})"
_JOINED = r"\w{1,30}(?:(?: (?:dot|underscore|hyphen|dash) |[.-])\w{1,30}){0,4}"
_ENDING = r"(?: dot |\.)(?:edu|com|org|net|gov|ac|co|io|uk|de|fr|es|nl|ca|au|nz|in|cn|ch|ie|it|se|br|jp|kr|me)\b"
_FLAT = rf"(?:,? (?:flat|apartment|apt\.?|unit|suite) {_NUMBER}\b)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_LIVES = (
    r"\b(?:lives?|living|stays?|staying|address is|address|place is|house is|i['’]m|we['’]re|come) (?:(?:at|on|to) )?"
)
_SERVICE = (
    r"(?:git(?:hub|lab)|discord|insta(?:gram)?|snap(?:chat)?|twitter|tiktok|telegram|venmo|wechat|skype|linkedin"
    r"|user ?name|handle|login|net ?id|gamertag|account)"
)
_IS = r"(?: name| handle| tag| id)?(?: is|['’]s|:|,? it['’]s| as| at)"
_SPELT = rf"{_NUMERAL}(?:[ ,-]+{_NUMERAL}){{3,}}"
_STREET = r"(?:street|road|avenue|boulevard|st|rd|ave|blvd)\b"
_WAY = r"(?:Lane|Drive|Court|Close|Way|Place|Terrace|Crescent)\b"
"""Kinds of street that are everyday words too, so that they need a capital or "I live at"."""
_DATE = rf"(?:the )?\d[\w/.-]*(?: (?:of )?{_MONTH})?(?:,? \d{{4}})?|{_MONTH} \d\w*(?:,? \d{{4}})?"
_AN_ID = r"\b(?:(?:student|matric\w*|passport|security|card|licen[cs]e) (?:number|no\.?|id)|my id)(?: is|['’]s|:)?"
_A_PHONE = r"\b(?:(?:call|text|ring|reach) (?:me|her|him)(?: on| at)?|(?:my|her|his|phone) number(?: is|['’]s))"
_A_QUANTITY = r"\d+\.\d+\b(?![.-]\d)|\d{4}-\d\d-\d\d\b|(?:\d0{1,3}[ -]){2}|[1-9]\d?0{5}"

_FORMS = (
    # Mail and web addresses, typed or spoken
    ("Address", r"(?<![\w.+'-])[\w.+'-]{0,64}@[\w.-]*\w|\b(?:https?://|www\.)\S*[\w/]"),
    ("Address", r"(?<![\w.-])(?:[\w-]{1,63}\.){1,4}(?:com|org|net|edu|io|me|gg|us|ly|be|co|uk|de)/\S*[\w/]"),
    ("Address", r"(?<![\w.-])[\w-]{1,63}\.(?:github\.io|wordpress\.com)\b|(?:/home/|[/\\]Users[/\\])[\w.-]+"),
    ("Address", rf"\b{_JOINED}(?: \d{{1,4}})? at {_JOINED}{_ENDING}"),
    ("Address", rf"\b{_JOINED}(?: \d{{1,4}})? at (?:gmail|hotmail|yahoo|outlook|icloud|proton(?:mail)?)\b"),
    ("Address", rf"\b(?:github|gitlab|linkedin|instagram) dot com(?: slash {_JOINED}){{1,3}}"),
    # Streets and postcodes
    ("Address", rf"\b{_NUMBER} (?:(?!(?:the|a|of|on|in|to) )[^\W\d]+ ){{1,3}}{_STREET}{_FLAT}"),
    ("Address", rf"\b\d{{1,5}} (?-i:(?:[A-Z]\w+ ){{1,3}}{_WAY}){_FLAT}"),
    ("Address", rf"{_LIVES}(?P<it>{_NUMBER} (?:[^\W\d]+ ){{1,2}}{_WAY}{_FLAT})"),
    ("Address", r"\b\w{2,30}(?:straße|strasse|weg|platz|gasse|straat|laan|gatan|vej) \d{1,4}[a-z]?\b"),
    ("Address", r"\b(?:calle|avenida|rua) (?:[^\W\d]+ ){1,3}\d{1,4}\b|\b\d{1,4},? rue (?:(?:de|du|des|la) ){0,2}\w+"),
    ("Address", r"\b[a-z]{1,2}\d[a-z\d]? \d(?!st|nd|rd|th|[ap]m|[mck][mgl])[a-z]{2}\b"),
    # Dates of birth, ids, passwords, keys and Discord's tags
    ("Account", rf"\b(?:born(?: on)?|birthday is|date of birth(?: is)?|dob:?) (?P<it>{_DATE})"),
    ("Account", rf"{_AN_ID} (?P<it>[a-z]{{0,3}} ?\d(?:[ -]?\d){{3,}}\w*|(?:[a-z] )?{_SPELT})"),
    ("Account", r"\b(?:password|passcode|api key|token)(?: is|['’]s|:) (?P<it>(?=\S{0,40}\d)\S{3,}\w)"),
    ("Account", r"(?<![\w.])[\w.]{2,32}#\d{4}\b|\b(?:sk|ghp|pk|hf|xox[bp])[-_][\w-]{8,}"),
    # Phone numbers, and any other long number that is not round
    ("Phone", rf"(?<![\w.])(?!{_A_QUANTITY})[+(]{{0,2}}\d(?:[ ().-]{{0,2}}\d){{6,16}}"),
    ("Phone", rf"{_A_PHONE} (?P<it>{_SPELT})\b"),
    ("Phone", rf"\b(?:oh|zero)(?: {_DIGIT}){{3,}}(?: {_NUMERAL}){{3,}}\b"),
    ("Phone", rf"\b(?!one[ ,]+two[ ,]+three){_DIGIT}(?:[ ,-]+{_DIGIT}){{6,}}\b"),
    ("Account", r"(?<![\w.-])(?!0x)[a-z]{0,3}(?!\d+000\b)\d{6,}[a-z]?\b(?!\.\d)"),
)
"""Each kind of label with a pattern. Where a pattern has a group `it`, only that is replaced."""
_PATTERNS = [(kind, re.compile(form, re.IGNORECASE)) for kind, form in _FORMS]
_AFTER_A_SERVICE = re.compile(rf"\b{_SERVICE}{_IS} (?P<it>{_JOINED}(?: \d{{2,4}}\b)?)", re.IGNORECASE)
_LETTERS_THEN_DIGITS = re.compile(r"(?<![\w.])([a-z][a-z._]{3,30}?)[._]?\d{2,4}\b", re.IGNORECASE)


def find_identifiers(text: str) -> Iterator[Span]:
    """Yield what looks like an identifier. Spans may overlap, and the earlier is the surer."""
    for kind, pattern in _PATTERNS:
        for match in pattern.finditer(text):
            yield *match.span(match.lastgroup or 0), kind
    for match in _AFTER_A_SERVICE.finditer(text):
        if not look_up(match["it"]).is_word and look_up(match["it"]).english < 6:
            yield *match.span("it"), "Account"
    for match in _LETTERS_THEN_DIGITS.finditer(text):
        if any(map(_holds_a_name, WORD.findall(match[1]))):
            yield *match.span(), "Account"


def _holds_a_name(letters: str) -> bool:
    """Tell "janedoe99" and "jsmith04" from "atmega328" and "week12"."""
    if (whole := look_up(letters)).is_word or whole.term == 2:
        return False
    pieces = (piece for cut in range(len(letters)) for piece in (letters[:cut], letters[cut:]) if len(piece) >= 4)
    return whole.is_name or any(entry.bearers >= 6 or entry.surname == 3 for entry in map(look_up, pieces))
