"""Convert the lines of a delimited file to CSV lines by editing their bytes, without parsing."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from curator.tables.buffers import build_binary_array, find_byte_offsets, get_byte_view


def convert_lines_to_csv(lines: pa.Array, separator: str) -> tuple[pa.Array, np.ndarray]:
    """Return `lines` as the CSV writer would encode their cells, and the indices where that fails.

    The writer separates with commas, ends a line with a line feed, and quotes only where it must.
    """
    content, offsets = get_byte_view(lines)
    is_failed = content[offsets[1:] - 1] != ord("\n")
    return_offsets = (offsets[1:] - 2)[np.diff(offsets) > 1]
    removed = return_offsets[content[return_offsets] == ord("\r")]
    if len(quote_offsets := find_byte_offsets(content, b'"')):
        needless, failed = _classify_quotes(content, offsets, quote_offsets, separator)
        removed = np.sort(np.append(removed, needless))
        is_failed[failed] = True
    if separator != ",":
        is_failed[offsets.searchsorted(find_byte_offsets(content, b","), "right") - 1] = True
        is_separator = (content == ord(separator)).view(np.uint8)
        content = content ^ (is_separator * np.uint8(ord(separator) ^ ord(",")))
    if len(removed):
        content, offsets = np.delete(content, removed), offsets - removed.searchsorted(offsets)
    return build_binary_array(content, offsets), np.flatnonzero(is_failed)


def _classify_quotes(
    content: np.ndarray, offsets: np.ndarray, quote_offsets: np.ndarray, separator: str
) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets of needless quotation marks, and the indices of lines to be parsed.

    A line needs no parsing if each pair of its quotation marks encloses a whole field.
    """
    line_indices = offsets.searchsorted(quote_offsets, "right") - 1
    has_odd_count = np.bincount(line_indices) % 2 == 1
    is_paired = ~has_odd_count[line_indices]
    quote_offsets, line_indices = quote_offsets[is_paired], line_indices[is_paired][::2]
    starts, ends = quote_offsets[::2], quote_offsets[1::2]
    is_boundary = np.isin(np.arange(256), list(f"\r\n{separator}".encode()))
    is_whole = (starts == offsets[line_indices]) | is_boundary[content[starts - 1]]
    is_whole &= is_boundary[content.take(ends + 1, mode="clip")]
    enclosed = build_binary_array(content, quote_offsets).take(np.arange(len(starts)) * 2)
    is_needed = np.asarray(pc.match_substring_regex(enclosed, f"[\r\n,{separator}]"), bool)
    is_failed = ~is_whole | (is_needed & (separator != ","))
    failed = np.append(np.flatnonzero(has_odd_count), line_indices[is_failed])
    return np.append(starts[~is_needed], ends[~is_needed]), failed
