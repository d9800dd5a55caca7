import json


def test_arguments_are_parsed_and_explained(cli):
    lines = cli("formula", "O2Ti", "Fe203", "SiOx").stdout.splitlines()
    assert [line.split()[:2] for line in lines] == [
        ["ok", "TiO2"],
        ["corrected", "Fe2O3"],
        ["rejected", "-"],
    ]
    assert "read 0 as O" in lines[1]


def test_each_line_of_input_gets_one_json_object(cli):
    lines = b"\xef\xbb\xbfNaCl\r\n\nPt/C\n\xff\xfe\nFe\xe2\x80\xa82O3"
    output = cli("formula", "--json", input=lines).stdout_bytes
    salt, empty, catalyst, invalid, _ = map(json.loads, output.splitlines())
    assert (salt["verdict"], salt["composition"]) == ("ok", {"Na": 1, "Cl": 1})
    assert empty["reason"] == "missing"
    assert (catalyst["composition"], catalyst["components"]) == (None, [{"Pt": 1}, {"C": 1}])
    assert invalid["verdict"] == "rejected"
