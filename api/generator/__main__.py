"""Usage, from `api/`: python3 -m generator OUTPUT FOLDER"""

import argparse
import importlib
import sys
from pathlib import Path

from .table import TableError, read_table


def main() -> int:
    parser = argparse.ArgumentParser(description="Expand the API table.")
    parser.add_argument("output", help="a module of this package that has generate(table)")
    parser.add_argument("folder", type=Path, help="where the files go")
    parser.add_argument("--table", type=Path, default=Path(__file__).parent.parent)
    arguments = parser.parse_args()
    try:
        table = read_table(arguments.table)
    except TableError as error:
        print(error, file=sys.stderr)
        return 1
    module = importlib.import_module(f".{arguments.output}", __package__)
    for name, text in module.generate(table).items():
        path = arguments.folder / name
        # An unchanged file keeps its time, so that nothing is rebuilt for it.
        if not path.exists() or path.read_text(encoding="utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
    return 0


if __name__ == "__main__":
    sys.exit(main())
