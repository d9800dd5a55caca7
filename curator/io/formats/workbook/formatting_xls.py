"""The formatting of an Excel 97-2003 sheet, read with xlrd."""

import io
from itertools import pairwise

import xlrd

from curator.io.formats.workbook.formatting import CellStyle, Script, SheetFormatting
from curator.io.formats.workbook.number_formats import parse_number_format

_SCRIPTS: dict[int, Script] = {1: "sup", 2: "sub"}


def read_xls_formatting(data: bytes, sheet_name: str) -> SheetFormatting:
    with xlrd.open_workbook(
        file_contents=data,
        formatting_info=True,
        on_demand=True,
        ragged_rows=True,
        ignore_workbook_corruption=True,
        logfile=io.StringIO(),
    ) as workbook:
        sheet = workbook.sheet_by_name(sheet_name)
    scripts = [_SCRIPTS.get(font.escapement) for font in workbook.font_list]
    styles = [
        CellStyle(
            parse_number_format(workbook.format_map[style.format_key].format_str or "General"),
            scripts[style.font_index],
            bool(workbook.font_list[style.font_index].struck_out),
        )
        for style in workbook.xf_list
    ]
    formatting = SheetFormatting(
        hidden_rows=[
            range(index, index + 1) for index, row in sheet.rowinfo_map.items() if row.hidden
        ],
        hidden_columns=[
            range(index, index + 1) for index, column in sheet.colinfo_map.items() if column.hidden
        ],
    )
    for row_index in range(sheet.nrows):
        for column_index, value in enumerate(sheet.row_values(row_index)):
            if value == "":
                continue
            style, runs = styles[sheet.cell_xf_index(row_index, column_index)], []
            if fonts := sheet.rich_text_runlist_map.get((row_index, column_index)):
                starts = [(0, style.script), *((start, scripts[font]) for start, font in fonts)]
                encoded = value.encode("utf-16-le")  # run offsets count UTF-16 code units
                runs = [
                    (encoded[2 * start : 2 * end].decode("utf-16-le"), script)
                    for (start, script), (end, _) in pairwise([*starts, (len(encoded), None)])
                ]
            formatting.add_cell((row_index, column_index), style, runs)
    return formatting
