"""Translation of the library's parameter names into the running command's option names."""

import re
import shlex

import click

# `sheet=`, `decimal="comma"`, `force=True` or `units={"T": UNIT}`, with its backticks.
_PARAMETER_PATTERN = re.compile(r"`([a-z_]+)=([^`]*)`")
_MAPPING_PATTERN = re.compile(r"\{(.+?): (.+)\}")


def translate_parameters(message: str, command: click.Command) -> str:
    """Replace each `parameter=value` in `message` by the option of `command` that sets it."""
    options = {
        parameter.name: next((name for name in parameter.opts if name[1] == "-"), parameter.opts[0])
        for parameter in command.params
        if isinstance(parameter, click.Option)
    }

    def format_option(match: re.Match[str]) -> str:
        name, value = match.groups()
        if name not in options:
            return match[0]
        return options[name] if value in ("", "True") else f"{options[name]} {_format_value(value)}"

    return _PARAMETER_PATTERN.sub(format_option, message)


def _format_value(value: str) -> str:
    """Rewrite a Python string, number, list or one-item dictionary as a shell argument."""
    if pair := _MAPPING_PATTERN.fullmatch(value):
        return "=".join(map(_format_value, pair.groups()))
    if value.startswith("["):
        return ",".join(map(_format_value, value[1:-1].split(", ")))
    text = value.strip('"')
    return shlex.quote(text) if re.search(r"[\s{]", text) else text
