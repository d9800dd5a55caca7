"""Parameter names in library errors become the options of the running command."""

import inspect
from annotationlib import Format

import click
import pytest

import curator
from curator.cli import main
from curator.cli._errors import translate_parameters


def get_command(name):
    return main.get_command(click.Context(main), name)


@pytest.mark.parametrize(
    ("command", "parameter", "expected"),
    [
        ("run", "`sheet=`", "--sheet"),
        ("run", "`force=True`", "--force"),
        ("run", "`rules_only=True`", "--rules-only"),
        ("run", '`decimal="comma"`', "--decimal comma"),
        ("run", "`header=3`", "--header 3"),
        ("run", "`encoding=`", "--encoding"),
        ("run", "`output=`", "--output"),
        ("run", '`units={"T": UNIT}`', "--unit T=UNIT"),
        ("check", '`columns={"S": "my header"}`', "--column S='my header'"),
        ("train", "`text_encoding=`", "--text-encoding"),
        ("suggest", "`n=3`", "-n 3"),
        ("reduce", "`classes=[10, 20]`", "--classes 10,20"),
        ("screen", '`sites={"A": ["Ca", "Sr"]}`', "--site A=Ca,Sr"),
        ("screen", '`template="{A}{B}O3"`', "--template '{A}{B}O3'"),
        ("undo", "`sheet=`", "`sheet=`"),
        ("run", "`sheet == 1`", "`sheet == 1`"),
    ],
)
def test_parameter_becomes_option(command, parameter, expected):
    assert translate_parameters(f"Pass {parameter}.", get_command(command)) == f"Pass {expected}."


def test_api_names_the_parameter_and_cli_names_the_option(cli, tmp_path):
    (table := tmp_path / "table.csv").write_text("x\n1\n")
    (rules := tmp_path / "rules.yaml").write_text("user data")
    with pytest.raises(curator.InputError, match="pass `force=True` to"):
        curator.init(table, rules)
    assert "pass --force to" in cli("init", table, "-o", rules, status=2).stderr


def test_error_in_an_option_callback_is_translated(cli, monkeypatch):
    def raise_error(*_):
        raise curator.InputError("The unit is unknown.", 'Pass `units={"T": UNIT}`.')

    (option,) = (option for option in get_command("check").params if option.name == "units")
    monkeypatch.setattr(option, "callback", raise_error)
    assert "Pass --unit T=UNIT." in cli("check", "t.csv", "-r", "common", status=2).stderr


@pytest.mark.parametrize(
    ("command", "functions"),
    [("run", ["curate", "curate_in_pieces"]), ("init", ["init"]), ("undo", ["undo"])],
)
def test_options_have_the_names_of_api_parameters(command, functions):
    signatures = (
        inspect.signature(getattr(curator, name), annotation_format=Format.STRING)
        for name in functions
    )
    parameters = {name for signature in signatures for name in signature.parameters}
    assert {option.name for option in get_command(command).params} <= parameters
