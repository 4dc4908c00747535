"""Removing the differences between spellings of one word: case, width, composition and optional marks."""

import re
import unicodedata

from backstory.text.writing.scripts import Table

# Marks that writers may leave out, by their Unicode names. Other marks, such as Indic vowels, tell words apart.
_OPTIONAL = ("COMBINING", "ARABIC", "HEBREW", "SYRIAC", "VARIATION", "DEVANAGARI SIGN NUKTA")
# Unicode does not decompose letters such as ł, ø, ı and œ, but their names tell the plain ones.
_LATIN_NAME = r"LATIN (SMALL|CAPITAL) (?:LETTER|LIGATURE) (?:DOTLESS )?([A-Z]|AE|OE)(?: WITH .*)?"
_SAME = {
    "ß": "ss",
    "ẞ": "SS",
    "\N{ARABIC TATWEEL}": "",
    "\N{ARABIC LETTER ALEF WASLA}": "\N{ARABIC LETTER ALEF}",
    "\N{ARABIC LETTER ALEF MAKSURA}": "\N{ARABIC LETTER YEH}",
    "\N{ARABIC LETTER FARSI YEH}": "\N{ARABIC LETTER YEH}",
    "\N{ARABIC LETTER KEHEH}": "\N{ARABIC LETTER KAF}",
    "\N{DEVANAGARI SIGN CANDRABINDU}": "\N{DEVANAGARI SIGN ANUSVARA}",
}
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue"})


def _bare(char: str) -> str:
    name, category = unicodedata.name(char, ""), unicodedata.category(char)
    if char.isascii() or char in _SAME:
        return _SAME.get(char, char)
    if category == "Cf" or (category[0] == "M" and name.startswith(_OPTIONAL)):
        return ""
    if char.isdecimal():
        return str(unicodedata.decimal(char))
    parts = unicodedata.normalize("NFD", char)
    # Cyrillic й, ї and ў are letters of their own, while ё is mostly typed as е.
    is_own_letter = name.startswith("CYRILLIC") and parts[0] not in "еЕ"
    if len(parts) > 1 and not is_own_letter and not name.startswith(("HIRAGANA", "KATAKANA", "HANGUL")):
        return unicodedata.normalize("NFC", "".join(map(_bare, parts)))
    if latin := re.fullmatch(_LATIN_NAME, name):
        return latin[2].lower() if latin[1] == "SMALL" else latin[2]
    return char


_BARE = Table(_bare)


def bare(text: str) -> str:
    """The text without optional marks and wide or decomposed forms. Its case is kept, for identifiers."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).translate(_BARE)


def fold(text: str) -> str:
    """The same for all spellings of a text. Turkish ı and İ become i, since no text says which I it means."""
    return bare(text).casefold()


def lower(word: str) -> str:
    """The word in lower case with its accents, as stemmers expect it."""
    return unicodedata.normalize("NFKC", word).replace("İ", "i").lower()


def spelt_out(word: str) -> str | None:
    """The word as it is typed without umlauts, `groesse` for `Größe`, if it has any."""
    small = lower(word)
    typed = small.translate(_UMLAUTS)
    return fold(typed) if typed != small else None
