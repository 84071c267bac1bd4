"""Numbers, lists and populations as people type them, rewritten in the notation. What is ambiguous is refused."""

import re
from collections.abc import Callable
from decimal import Decimal

from bandit_abm.errors import InputError

PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?"
GAP = "[ '\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
QUOTED = re.compile(r"""('(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*")""")
LIST = re.compile(r"(\[)([^][()]*)(\])|(uniform\(|(?<!\w)\()([^][()]*)(\))")


def number(text: str, whole: bool = False) -> str | None:
    """Such as 0.05 for "0,05" or "5%", and 7 for "007". None if `text` is no number."""
    found = re.fullmatch(r"([-+]?)([\d.,].*?) ?(%?)", text.strip().replace("\N{MINUS SIGN}", "-"), re.ASCII)
    if not found or (whole and found[3]):
        return None
    sign, digits, percent = found.groups()
    if halves := re.fullmatch(r"([1-9]\d{0,2})([.,])(\d{3})", digits):
        thousands, decimal = halves[1] + halves[3], f"{Decimal(digits.replace(',', '.')).normalize():f}"
        # A whole number has no decimal comma. Elsewhere, it is the point that is sure to be decimal.
        if halves[2] == ("." if whole else ","):
            raise InputError(f"{text} can be read in two ways. Type {sign}{thousands} or {sign}{decimal}{percent}.")
        digits = thousands if whole else digits
    elif grouped := re.fullmatch(rf"[1-9]\d{{0,2}}([.,]|{GAP})\d{{3}}(?:\1\d{{3}})*(?:(?!\1)[.,]\d+)?", digits):
        digits = digits.replace(grouped[1], "")
    digits = digits.replace(",", ".")
    if not re.fullmatch(PLAIN, digits, re.ASCII):
        return None
    return sign.strip("+") + (f"{Decimal(digits) / 100:f}" if percent else re.sub(r"^0+(?=\d)", "", digits))


def numbers(text: str, enclosed: bool = False) -> list[str] | None:
    """The numbers of a list such as "0.2 0.5" or "0,2, 0,5". None if one is no number.

    In a list that was `enclosed` in brackets, a comma separates unless other separators show that it does not.
    """
    if re.search(r"[^\d\s.,;%eE+\-\N{MINUS SIGN}]", text):
        return None
    text = re.sub(r"\s+(?=[%,;])", "", text).strip().rstrip(",;")
    if ";" not in text and re.search(r"\d\s\d{3}\b" if "," in text else r"\d\s0\d\d\b", text):
        raise InputError(f"the spaces in {text:.60} can be read in two ways. Type numbers as in 1500, 2000.")
    items = re.split(r";\s*" if ";" in text else r",?\s+", text)
    with_commas = [item for item in items if "," in item]
    if with_commas and ";" not in text:
        parts = re.split(r"[,\s]+", text)
        decimal = all(item.count(",") == 1 for item in with_commas)
        padded = any(re.match(r"0\d", part) for part in parts)  # as in 0,05
        if all("." in item for item in with_commas):
            items = parts
        elif "." in text or not (decimal and (padded or len(with_commas) == len(items) > 1)):
            paired = len(parts) % 2 == 0 and set(parts[::2]) == {"0"} != set(parts)  # as in 0,2,0,5
            if len(items) > 1 or padded or (not enclosed and (decimal or paired)):
                raise two_ways(text, parts)
            items = parts
    read = [each for each in map(number, items) if each is not None]
    return read if len(read) == len(items) else None


def two_ways(text: str, parts: list[str]) -> InputError:
    advice = "Type a point in decimals, and a comma and a space between numbers, as in 0.2, 0.5."
    is_pair = len(parts) == 2 and all(part.lstrip("-").isdecimal() for part in parts)
    choice = f"Type {'.'.join(parts)} for one number, or {', '.join(parts)} for two."
    return InputError(f"the commas in {text:.60} can be read in two ways. {choice if is_pair else advice}")


def lists(text: str) -> str:
    """With every list of numbers in it read by `numbers`, however deep: in each(...), uniform(...), rows or pairs."""

    def read(found: re.Match[str]) -> str:
        start, inside, end = filter(lambda part: part is not None, found.groups())
        items = numbers(inside, enclosed=True)
        return start + ", ".join(items) + end if items and len(items) > (start == "(") else found[0]

    return unquoted(lambda code: LIST.sub(read, code), text)


def unquoted(rewrite: Callable[[str], str], text: str) -> str:
    return "".join(part if i % 2 else rewrite(part) for i, part in enumerate(QUOTED.split(text)))


def value(text: str, whole: bool, many: bool) -> str:
    """A number or, if it may be `many`, a list with no brackets. In anything else, only the lists are rewritten."""
    if many and (read := numbers(text)):
        return ", ".join(read)
    return number(text, whole) or lists(text)


def population(text: str) -> str:
    """Such as 5*ucb(c=0.5) for "5ucb(c=0,5)". Quoted text is left alone."""

    def count(found: re.Match[str]) -> str:
        digits = number(found[2], whole=True) or found[2]
        return found[1] + digits + (found[3] if "*" in found[3] else "*")

    def tidy(code: str) -> str:
        if pair := re.search(r"\((\d+),(\d+)\)", code):
            raise two_ways(pair[0], list(pair.groups()))
        code = re.sub(
            r"(^|\+\s*)(\d+(?:,\d{3})*)(\s*[*\N{MULTIPLICATION SIGN}]\s*|\s*x\s+|\s*)(?=[A-Za-z])", count, code
        )
        return re.sub(r"(=\s*)(-?\d+(?:[.,]\d+)?%?)(?=\s*[,)])", lambda m: m[1] + (number(m[2]) or m[2]), code)

    return unquoted(tidy, lists(text.strip()))
