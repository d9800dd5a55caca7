"""Text files in legacy code pages. All values are synthetic."""

import pytest

from curator.io.read import read_table


def write_bytes(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    return tmp_path / name


def test_shift_jis_is_detected(tmp_path):
    path = write_bytes(tmp_path, "t.csv", "試料,温度 (K),導電率\nZnO,300,1.2\n".encode("cp932"))
    assert read_table(path).headers == ["試料", "温度 (K)", "導電率"]


@pytest.mark.parametrize(
    ("encoding", "header"),
    [("gb18030", "样品,温度"), ("cp1251", "Образец,Температура"), ("cp949", "시료,온도")],
)
def test_unsupported_code_page_gets_a_warning(tmp_path, encoding, header):
    path = write_bytes(tmp_path, "t.csv", f"{header}\nZnO,300\n".encode(encoding))
    (warning,) = read_table(path).metadata.details["warnings"]
    assert "--encoding" in warning
    assert encoding in warning
    assert "warnings" not in read_table(path, encoding=encoding).metadata.details


def test_western_text_gets_no_encoding_warning(tmp_path):
    text = "Größe,V (Å³),T (°C)\n1\xa0±\xa02,———,25\n"
    table = read_table(write_bytes(tmp_path, "t.csv", text.encode("cp1252")))
    assert "warnings" not in table.metadata.details
