"""Splits text into sentences, and into words free of what a platform adds: case and punctuation."""

import re

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_SENTENCE_END = re.compile(r"(?<=\w\w[.!?])(?<!\b[DM]r\.)(?<!\bMs\.)(?<!\bMrs\.)(?<!\bProf\.)\s+")
_HESITATIONS = frozenset({"uh", "um", "er", "erm", "uhm", "mm", "hmm"})


def split_sentences(text: str) -> list[str]:
    """Split text after each full stop, question mark or exclamation mark that ends a sentence.

    nltk takes 0.9 s to import, which is longer than scoring a meeting, and its trained splitter needs a download.
    """
    return _SENTENCE_END.split(text)


def spoken_words(text: str) -> list[str]:
    """Split a line into lower-case words without punctuation."""
    return _WORD.findall(text.lower().replace("’", "'"))


def fluent(text: str) -> str:
    """Drop hesitations and stammered words too, which some transcripts keep and others do not."""
    words = [word for word in spoken_words(text) if word not in _HESITATIONS]
    return " ".join(word for word, last in zip(words, ["", *words], strict=False) if word != last)
