"""Users' text made safe for a terminal, for Markdown, for LaTeX and for a file's name."""

import re
import unicodedata

_PLAIN = re.compile(r"[A-Za-z0-9 .,()-]*")
_SPECIAL = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\textasciigrave{}",
    # At the start of a row these would be read as part of the line break before it.
    "[": "{[}",
    "*": "{*}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "…": r"\dots{}",
    "°": r"\textdegree{}",
    "’": "'",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "æ": r"\ae{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
}

_LOWER_GREEK = "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi"
_LOWER_GREEK += " pi rho varsigma sigma tau upsilon varphi chi psi omega"
_UPPER_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SIGNS = "le ge ne approx pm times cdot infty surd to ell epsilon phi mu dagger ddagger"
_MATH = {
    char: f"$\\{command}$"
    for chars, commands in (
        ("αβγδεζηθικλμνξπρςστυφχψω", _LOWER_GREEK),
        ("ΓΔΘΛΞΠΣΥΦΨΩ", _UPPER_GREEK),
        ("≤≥≠≈±×·∞√→ℓϵϕµ†‡", _SIGNS),
    )
    for char, command in zip(chars, commands.split(), strict=True)
}
# TeX has no commands for the Greek letters that look like Latin ones.
_LOOK_ALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True))
_REPLACEMENTS = _SPECIAL | _MATH | _LOOK_ALIKES | {"−": "$-$"}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_UNSAFE = re.compile(r"[^A-Za-z0-9 .,()-]")
_SCRIPTS = {"<super>": "textsuperscript", "<sub>": "textsubscript"}


def terminal_text(text: str) -> str:
    """One line, without the control characters that could move the cursor or change colours."""
    if text.isprintable():
        return text
    return "".join(" " if unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp") else char for char in text)


def markdown_text(text: str) -> str:
    """Text that Markdown shows as it stands, in a table too."""
    if _PLAIN.fullmatch(text):
        return text
    # Between letters or digits an underscore is not markup, and names read better without the backslash.
    escaped = re.sub(r"[\\`*\[\]|$~#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", terminal_text(text))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def file_stem(text: str) -> str:
    """A short name that every file system and LaTeX accept. Different texts may give the same one."""
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:80].strip("_") or "table"


def latex_text(text: str) -> str:
    """ASCII that pdfLaTeX sets with no package. What its fonts lack becomes a code point, like U+4E2D."""
    escaped = _UNSAFE.sub(lambda match: _character(match[0]), unicodedata.normalize("NFC", text))
    return escaped.replace("--", "-{}-{}")


def _character(char: str) -> str:
    if char in _REPLACEMENTS:
        return _REPLACEMENTS[char]
    if not char.isprintable():
        return " "
    if char.isascii():
        return char
    parts = unicodedata.normalize("NFD", char)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{_character(parts[0])}}}"
    if script := _SCRIPTS.get(unicodedata.decomposition(char).partition(" ")[0]):
        return f"\\{script}{{{latex_text(unicodedata.normalize('NFKC', char))}}}"
    return f"{{[}}U+{ord(char):04X}]"
