"""Decode a text file's bytes, detecting the encoding with chardet if it is not UTF-8."""

import codecs
import re

import numpy as np
import pyarrow as pa

from curator.errors import InputError

# With Chinese, Korean or Cyrillic code pages as candidates, detectors misread `Å³`, `°C` and `µV`.
_UNICODE_ENCODINGS = ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CANDIDATE_ENCODINGS = (*_UNICODE_ENCODINGS, "cp1252", "cp932")
# Three adjacent non-ASCII characters are rare in Western text, and usual in other scripts.
_NON_ASCII_WORD = re.compile(r"[^\x00-\x7f\s–—]{3,20}")
_SIGNATURE_BYTES = 4096  # UTF-16 and UTF-32 text has a NUL byte within this prefix
_REMEDY = (
    "Set `encoding=` to a codec such as cp1252 (Western), gb18030 (Chinese), "
    "cp932 (Japanese), cp949 (Korean) or cp1251 (Cyrillic), or save as UTF-8."
)


def transcode_to_utf8(data: bytes, encoding: str | None = None) -> tuple[bytes, str]:
    """Return `data` as UTF-8 and the source codec, which is detected unless given."""
    if encoding is None:
        if b"\0" not in data[:_SIGNATURE_BYTES] and _is_utf8(data):
            return data, "utf-8"
        import chardet

        encoding = chardet.detect(
            bytes(data),
            max_bytes=len(data),
            include_encodings=_CANDIDATE_ENCODINGS,
            no_match_encoding=None,
        )["encoding"]
        if encoding is None:
            raise InputError(
                "This is a binary file of no known kind, or text in an unrecognised encoding.",
                f"Give a text, xlsx, xls, ods or Parquet file. {_REMEDY}",
            )
    try:
        return str(data, encoding).encode(), codecs.lookup(encoding).name
    except LookupError:
        raise InputError(f"`{encoding}` is not a text encoding.", _REMEDY) from None
    except UnicodeError as error:
        prefix = str(data[: getattr(error, "start", 0)], encoding, "ignore")
        line = len((prefix + ".").encode(errors="ignore").splitlines())
        raise InputError(f"The text is not valid {encoding}.", _REMEDY, line=line) from None


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode `data` as `transcode_to_utf8` does, and drop any byte-order mark."""
    return transcode_to_utf8(data, encoding)[0].decode("utf-8-sig")


def describe_uncertain_encoding(data: bytes, codec: str) -> str | None:
    """Return a warning if `data`, decoded by a guessed `codec`, has non-Western text."""
    if not (word := _NON_ASCII_WORD.search(data.decode())):
        return None
    return (
        f"The encoding is guessed as {codec}, which gives `{word[0]}`. If that is wrong, pass "
        "--encoding: gb18030 (Chinese), cp932 (Japanese), cp949 (Korean), cp1251 (Cyrillic)."
    )


def _is_utf8(data: bytes) -> bool:
    """Validate `data` in place; decoding would take up to four times its size in memory."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int64))
    text = pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, pa.py_buffer(data)])
    try:
        text.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True
