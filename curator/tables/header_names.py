"""Normalization of the names in headers: separators, markup, prefixes and qualifiers."""

import re
import unicodedata
from functools import lru_cache

MAX_SYMBOL_LENGTH = 2  # characters; letter case distinguishes names this short
CONDITION_PATTERN = re.compile(
    r"""(?<![a-z\d.])(?:(?:at|@|after)[\s_]*)?(?:T\s*=\s*)?
    (?:(?P<degrees>(?:(?<![a-z\d])[-−])?\d+(?:\.\d+)?)[\s_]*(?P<scale>K|[°º]\s?C|℃|deg\s?C|C)
      |(?P<room>R\.?T\.?|room[\s_-]temp(?:erature)?)
      |(?P<setting>\d+(?:\.\d+)?[\s_]*(?:GPa|kbar|T|m?A\s?(?:/g|g-1)|[kM]?Hz|cycles))
      |(?P<statistic>max(?:imum)?\.?|peak|average|avg\.?|mean)
      |(?:vs\.?|versus)[\s_]*(?P<reference>[^\s()\[\],]+)
    )(?![a-z\d])
    |(?<=zt|pf)(?P<suffix>max|avg|peak)(?![a-z\d])""",
    re.IGNORECASE | re.VERBOSE,
)
_GREEK = {"sigma": "σ", "kappa": "κ", "rho": "ρ", "alpha": "α", "beta": "β", "gamma": "γ"}
_GREEK |= {"mu": "μ", "nu": "ν", "tau": "τ", "lambda": "λ"}
_MARKUP = re.compile(r"</?(?:su[bp]|i|em)>|\\(?:mathrm|text|rm|it)\b|[${}\\]")
# Words that say how or where a quantity was found, and leave it the same quantity.
_QUALIFIER = re.compile(
    r"(?<![a-z\d])"
    r"(?:measured|reported|observed|experimental|expt?l?|calculated|calcd?|computed|dft|values?)"
    r"(?![a-z\d])",
    re.IGNORECASE,
)
# A label that a database export or a second header row puts before the name of a quantity.
# Other prefixes change the meaning: `Sintering: temperature` is not the measurement's.
_PREFIX = re.compile(
    r"^(?:(?:[a-z]+[\s_])?propert(?:y|ies)[\s:./|>_-]+"
    r"|(?:props?|outputs?|targets?|results?|data|measurements?|attributes?|features?|conditions?)"
    r"\s*[:./|>]\s*)(?=\S)",
    re.IGNORECASE,
)


@lru_cache(maxsize=65536)
def fold_name(name: str) -> str:
    """Remove separators from `name`, and casefold it unless it is as short as `A` or `Tc`."""
    compact = re.sub(r"[\s_\-.]+", "", unicodedata.normalize("NFKC", name))
    return compact if len(compact) <= MAX_SYMBOL_LENGTH else compact.casefold()


@lru_cache(maxsize=65536)
def normalize_name(name: str) -> str:
    """Fold `name` and remove markup and punctuation, so that `κ_{L}` equals `κ (L)`."""
    name = re.sub(r"[A-Za-z]+", lambda word: _GREEK.get(word[0].lower(), word[0]), name)
    return fold_name(re.sub(r"[()\[\],:'’]", "", _MARKUP.sub("", name)))


def remove_qualifiers(name: str) -> str:
    return _QUALIFIER.sub("", CONDITION_PATTERN.sub("", name))


def remove_prefix(header: str) -> str:
    return _PREFIX.sub("", header)
