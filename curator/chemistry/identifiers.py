"""Validation and repair of CAS numbers, DOIs, InChIKeys and materials database ids."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from urllib.parse import unquote

_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−", "-"))
DIGIT_HOMOGLYPHS = str.maketrans("OolI", "0011")
_CAS = re.compile(r"([1-9]\d{1,6})-(\d\d)-(\d)", re.ASCII)
_CAS_HEADER = re.compile(r"(?i)(?<![a-z])cas(?:rn|no|nr|num|number|id)?(?![a-z])")
_PADDED_CAS = re.compile(r"0+(?=\d\d)")
_TIME = r"(?:[ T]0?0:00(?::00(?:\.0+)?)?)"
_YEAR_FIRST_DATE = re.compile(rf"(\d{{4}})[-/.](\d\d?)[-/.](\d\d?){_TIME}?", re.ASCII)
_YEAR_LAST_DATE = re.compile(rf"(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}){_TIME}?", re.ASCII)
_SPREADSHEET_EPOCH = date(1899, 12, 30)
_SERIAL_DATE = re.compile(r"([12]?\d{5,6})(?:\.0+)?", re.ASCII)
_DOI_PREFIX = r"(?i:(?:https?://)?(?:dx\.|www\.)?doi\.org/|doi:? ?)"
_DOI = re.compile(rf"{_DOI_PREFIX}?10\.\d{{4,9}}(?:\.\d+)*/(?!.*doi\.org/)[!-~]*[^\s.,;:]")
_INCHIKEY = re.compile(r"(?:InChIKey=)?[A-Z]{14}-[A-Z]{8}[SN]A-[A-Z]")
_DATABASE_ID = re.compile(r"(?:mp|mvc)-(?:\d+|[a-z]+)|JVASP-\d+|(?i:oqmd|icsd|cod)[-_:]\d+")


@dataclass(frozen=True)
class IdentifierFormat:
    """One kind of identifier."""

    label: str
    header: re.Pattern[str]  # matches the headers that announce it
    describe_problem: Callable[[str], str | None]  # None for a valid identifier
    list_candidates: Callable[[str], Iterator[str]]  # possible repairs, valid or not
    is_substance_key: bool = True  # whether one identifier denotes one substance

    def is_valid(self, text: str) -> bool:
        return self.describe_problem(text) is None

    def suggest_repair(self, text: str) -> str | None:
        """Return the only valid candidate for `text`, or None."""
        repairs = set(filter(self.is_valid, self.list_candidates(text.translate(_DASHES))))
        return repairs.pop() if len(repairs) == 1 else None


def compute_cas_check_digit(digits: str) -> int:
    """Return the check digit for the `digits` that precede it.

    >>> compute_cas_check_digit("773218")
    5
    """
    return sum(weight * int(digit) for weight, digit in enumerate(reversed(digits), 1)) % 10


def _describe_cas_problem(text: str) -> str | None:
    padding = _PADDED_CAS.match(text)
    if match := _CAS.fullmatch(text, padding.end() if padding else 0):
        expected = compute_cas_check_digit(match[1] + match[2])
        if expected == int(match[3]):
            return None
        return f"its check digit is {match[3]}, and its other digits give {expected}"
    if _YEAR_FIRST_DATE.fullmatch(text) or _YEAR_LAST_DATE.fullmatch(text):
        return "it has the form of a date, to which spreadsheets convert CAS numbers"
    return "it does not have the form 7732-18-5"


def _list_cas_candidates(text: str) -> Iterator[str]:
    dates = []
    if match := _YEAR_FIRST_DATE.fullmatch(text):
        dates.append(match.groups())
    elif match := _YEAR_LAST_DATE.fullmatch(text):
        dates += [match.group(3, 1, 2), match.group(3, 2, 1)]
    elif match := _SERIAL_DATE.fullmatch(text):
        parsed = _SPREADSHEET_EPOCH + timedelta(min(int(match[1]), (date.max.year - 1900) * 365))
        dates.append((str(parsed.year), str(parsed.month), str(parsed.day)))
    for year, month, day in dates:
        yield f"{int(year)}-{int(month):02}-{int(day)}"
        if year.startswith("19"):  # A spreadsheet reads 75-05-8 as a date in 1975.
            yield f"{year[2:]}-{int(month):02}-{int(day)}"
    text = re.sub(r"(?i)^cas(?:[ -]?(?:rn|no\.?))?|\.0+$", "", text).translate(DIGIT_HOMOGLYPHS)
    if not re.search(r"[^\W\d_]|[;,|]", text):
        digits = re.sub(r"\D", "", re.sub(r"(?<=-\d\d-)0(?=\d$)", "", text)).lstrip("0")
        yield f"{digits[:-3]}-{digits[-3:-1]}-{digits[-1:]}"


def _describe_undashed_cas_problem(text: str) -> str | None:
    digits = text.removesuffix(".0")
    dashed = f"{digits[:-3]}-{digits[-3:-1]}-{digits[-1:]}"
    return _describe_cas_problem(dashed) if digits.isdigit() else "it is not all digits"


def _list_undashed_cas_candidates(text: str) -> Iterator[str]:
    yield text.replace("-", "")


def _describe_doi_problem(text: str) -> str | None:
    return None if _DOI.fullmatch(text) else "it does not have the form 10.1000/suffix"


def _list_doi_candidates(text: str) -> Iterator[str]:
    text = re.sub(rf"^(?:{_DOI_PREFIX})+", "", unquote(text)).rstrip(".,;: ")
    text = re.sub(r"(?<=[./-]) | (?=[./-])", "", text)
    text = re.sub(r"^(?:[1lI]?[0O])?[.,]?(?=\d{4,5}[/_\\])", "10.", text)
    yield re.sub(r"(?<=^10\.\d{4})[_\\]", "/", text)


def _describe_inchikey_problem(text: str) -> str | None:
    if _INCHIKEY.fullmatch(text):
        return None
    return "it does not have the form XLYOFNOQVPJJNP-UHFFFAOYSA-N"


def _list_inchikey_candidates(text: str) -> Iterator[str]:
    letters = re.sub(r"^INCHIKEY|[\W_]", "", text.upper()).translate(str.maketrans("01", "OI"))
    yield f"{letters[:14]}-{letters[14:24]}-{letters[24:]}"


def _describe_database_id_problem(text: str) -> str | None:
    return None if _DATABASE_ID.fullmatch(text) else "it does not have a form such as mp-149"


def _list_database_id_candidates(text: str) -> Iterator[str]:
    if match := re.fullmatch(r"(?i)(mp|mvc|jvasp|oqmd|icsd|cod)[\W_]*(\w+?)(?:\.0)?", text):
        prefix = "JVASP" if match[1].upper() == "JVASP" else match[1].lower()
        yield f"{prefix}-{match[2].translate(DIGIT_HOMOGLYPHS)}"


IDENTIFIER_FORMATS = {
    "cas": IdentifierFormat(
        "a CAS number",
        _CAS_HEADER,
        _describe_cas_problem,
        _list_cas_candidates,
    ),
    "undashed_cas": IdentifierFormat(
        "a CAS number without dashes",
        _CAS_HEADER,
        _describe_undashed_cas_problem,
        _list_undashed_cas_candidates,
    ),
    "doi": IdentifierFormat(
        "a DOI",
        re.compile(r"(?i)(?<![a-z])doi(?![a-z])"),
        _describe_doi_problem,
        _list_doi_candidates,
        is_substance_key=False,
    ),
    "inchikey": IdentifierFormat(
        "an InChIKey",
        re.compile(r"(?i)inchi[\W_]?key"),
        _describe_inchikey_problem,
        _list_inchikey_candidates,
    ),
    "database_id": IdentifierFormat(
        "a database id",
        re.compile(r"(?i)^(?:mp|material|jarvis|j)[\W_]?id$"),
        _describe_database_id_problem,
        _list_database_id_candidates,
    ),
}
