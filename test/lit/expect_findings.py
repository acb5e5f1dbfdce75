"""Usage: expect_findings.py SRC [OPTIONS]

Runs `hpc-migrate check`, and succeeds if it warns on the lines that end in a comment
`finds: ID...`, with those ids, and on no others.
"""

import re
import subprocess
import sys
from pathlib import Path


def marked(source: Path) -> set[tuple[str, int, str]]:
    files = [path for path in source.rglob("*") if path.is_file()] or [source]
    return {
        (path.name, number, name)
        for path in files
        for number, line in enumerate(path.read_text().splitlines(), 1)
        for name in line.partition("// finds:")[2].split()
    }


def main() -> None:
    result = subprocess.run(
        ["hpc-migrate", "check", *sys.argv[1:]], capture_output=True, text=True, check=False
    )
    print(result.stderr, end="")
    warnings = re.findall(r"^(\S+?):(\d+):\d+: warning: .*\[([a-z-]+)]$", result.stderr, re.M)
    found = {(Path(file).name, int(line), name) for file, line, name in warnings}
    expected = marked(Path(sys.argv[1]))
    status = 1 if expected else 0
    if found != expected or result.returncode != status:
        sys.exit(
            f"{result.stderr}missing: {sorted(expected - found)}\n"
            f"not expected: {sorted(found - expected)}\n"
            f"exit status {result.returncode}, and should be {status}"
        )


if __name__ == "__main__":
    main()
