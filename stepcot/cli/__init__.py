"""The command line."""

import io
import os
import sys
from collections.abc import Sequence

from stepcot.cli.arguments import parser
from stepcot.core import team
from stepcot.core.errors import StepcotError
from stepcot.view.terminal import printable


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # A narrow console must not lose the answer.
    if team.rank():  # The first process speaks for all.
        sys.stdout, os.environ["TQDM_DISABLE"] = io.StringIO(), "1"
    try:
        arguments.run(arguments)
    except StepcotError as error:
        print(f"stepcot: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("stepcot: Stopped.", file=sys.stderr)
        return 130
    return 0
