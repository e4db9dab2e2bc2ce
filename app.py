"""Start the explorer. `python app.py --help` lists the options."""

import sys

from stepcot.cli import main

if __name__ == "__main__":
    raise SystemExit(main(["app", *sys.argv[1:]]))
