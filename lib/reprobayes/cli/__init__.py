"""The ``reprobayes`` command: arguments in, messages out."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from pkgutil import iter_modules
from typing import NoReturn


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def report(error: Exception) -> None:
    """Print an error on one line."""
    print("reprobayes: error:", *str(error).splitlines(), file=sys.stderr)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    parser: argparse.ArgumentParser = _Parser(
        prog="reprobayes", description="Bayes, reproducibility and the quest for truth, in Python."
    )
    parser.add_argument("--version", action="version", version=version("reprobayes"))
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for command in iter_modules(__path__):  # each module of this package is a command
        import_module(f"{__name__}.{command.name}").register(subparsers)
    args = parser.parse_args(argv)
    try:
        return int(args.run(args))
    except (ValueError, OSError) as error:
        report(error)
        return 1
    except KeyboardInterrupt:
        return 130
