"""Finds the command, runs it, and turns a user's mistake into one message and an exit code."""

import io
import logging
import os
import sys
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import typer
from typer.core import TyperGroup

import lexitag
from lexitag.cli import commands
from lexitag.cli.progress import ProgressHandler
from lexitag.cli.safeguards import Escaping, escaped, safeguarded, stopping_cleanly
from lexitag.errors import LexitagError, StageFailed, write_fault
from lexitag.extras import naming_extras
from lexitag.storage.files import StorageError
from lexitag.workers import collect_cycles_rarely

_GROUPS = {
    "Every day": ("run", "check", "tag", "tag-table", "evaluate", "redact"),
    "Projects": ("init", "status", "teach", "history", "rollback", "clean", "package"),
    "Labelled files, without Spark": ("train", "inspect", "convert", "audit", "suggest", "score"),
    "Looking into a model": ("explain", "compare", "similar", "curve", "states"),
    "One stage at a time": ("ingest", "thesaurus", "classes", "clusters", "lexicon", "select"),
    "CRF++": ("crf-learn", "crf-test", "export"),
}
_SPARK_COMMANDS = {"run", "check", "tag-table", "teach", *_GROUPS["One stage at a time"]}


class _GroupedCommands(TyperGroup):
    """Lists the commands by task, the everyday ones first."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in _GROUPS.items():
            rows = [(name, self.commands[name].get_short_help_str(120)) for name in names if name in self.commands]
            with formatter.section(title):
                formatter.write_dl(rows)


def application(only: str | None = None) -> typer.Typer:
    """Each module of `cli.commands` is a command. When one is named, the others are not imported."""
    app = typer.Typer(
        cls=_GroupedCommands,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback(help=lexitag.__doc__, invoke_without_command=True)
    def options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
        if version:
            print(lexitag.__version__)
            raise typer.Exit

    modules = {module.name.replace("_", "-"): module.name for module in iter_modules(commands.__path__)}
    for name in [only] if only in modules else modules:
        module = import_module(f"{commands.__name__}.{modules[name]}")
        app.command(name, **getattr(module, "OPTIONS", {}))(safeguarded(module.command))
    return app


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    command = arguments[0] if arguments else None
    collect_cycles_rarely()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("lexitag")
    log.handlers = [ProgressHandler(Escaping(sys.stderr))]
    log.setLevel(logging.DEBUG)
    try:
        try:
            with naming_extras(needs_spark=command in _SPARK_COMMANDS), stopping_cleanly():
                application(command)(arguments, prog_name="lexitag", obj=arguments)
        finally:
            sys.stdout.flush()  # here, where a full disk or a closed pipe gets its message
    except LexitagError as error:
        print(escaped(str(error)), file=sys.stderr)
        sys.exit(error.exit_code)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else str(error)
        print(escaped(write_fault(error) or cause), file=sys.stderr)
        if write_fault(error):
            sys.stdout = io.StringIO()  # or Python would try again at exit
        sys.exit(StageFailed.exit_code if isinstance(error, StorageError) else 2)
