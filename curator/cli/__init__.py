"""The `curator` command group, which loads each subcommand from the module of the same name.

Those modules import the library inside their functions, so that `--help` starts quickly.
"""

import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from curator import __version__
from curator.cli._errors import translate_parameters
from curator.cli._process import configure_process
from curator.errors import CuratorError

_OS_ERROR_REMEDY = "Check the path, its permissions and the free space."
_INTERRUPT_EXIT_CODE = 130  # 128 + SIGINT, as shells report it
_BROKEN_PIPE_EXIT_CODE = 141  # 128 + SIGPIPE; click would exit with 1, like a failed check


class _InvalidInputError(click.ClickException):
    exit_code = 2


class _LazyCommandGroup(click.Group):
    """Imports subcommands on demand and turns expected errors into messages and exit codes."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Run as the program. Callers that share their process, such as tests, use `main`."""
        with configure_process():
            return super().__call__(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [module.name for module in iter_modules(__path__) if module.name[0] != "_"]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except CuratorError as error:
            command = self.get_command(ctx, ctx.invoked_subcommand or "") or self
            raise _InvalidInputError(translate_parameters(str(error), command)) from None
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            raise SystemExit(_INTERRUPT_EXIT_CODE) from None
        except BrokenPipeError:
            sys.stdout = None  # or the interpreter reports the same error at its final flush
            raise SystemExit(_BROKEN_PIPE_EXIT_CODE) from None
        except OSError as error:
            location = f"{error.filename}: " if error.filename else ""
            raise _InvalidInputError(
                f"{location}{error.strerror or error}. {_OS_ERROR_REMEDY}"
            ) from None


@click.group(cls=_LazyCommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="curator")
def main() -> None:
    """Find, explain and repair the wrong cells of a materials table."""
