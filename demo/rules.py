"""The tutorial's teacher: a few regular expressions, with the faults that such rules have."""

import re

_NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+)*"
_RULES = {
    "PER": rf"\b(?:Mr\.|General|President|Senator|Governor) {_NAME}",
    "ORG": rf"\b(?:Congress|Senate|House|{_NAME} (?:Department|Commission|Court|Bank))\b",
    "MISC": r"\b[A-Z][a-z]+(?:ans?|ish|ese)\b",
    "LOC": rf"\b(?:United States|America|Europe|Mexico|China|France|Spain|(?<=\bin ){_NAME})\b",
}


def find(texts: list[str]) -> list[list[tuple[int, int, str]]]:
    return [
        [(*match.span(), label) for label, rule in _RULES.items() for match in re.finditer(rule, text)]
        for text in texts
    ]
