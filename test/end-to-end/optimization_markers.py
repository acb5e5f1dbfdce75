"""Checks what `--optimize` said of a tree against the comments in its source.

`// expect: ID` marks a line that must get that remark, and `// forbid: ID` one that must not.
`// refuse: TEXT` marks one that must get no remark, and a near miss whose reason holds the text.

As a script: optimization_markers.py SOURCE OUT [OPTION...] migrates the tree first.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def check_markers(source: Path, output: Path, said: str) -> None:
    entries = json.loads((output / "hpcm-report.json").read_text())["optimizations"]
    remarks = re.findall(r"([^/\s]+):(\d+):\d+: remark: .*\[([\w-]+)\]$", said, re.MULTILINE)
    problems = []
    for file in sorted(source.rglob("*.*")) if source.is_dir() else [source]:
        text = file.read_text(errors="replace") if file.is_file() else ""
        for number, line in enumerate(text.splitlines(), 1):
            here = [
                entry
                for entry in entries
                if (Path(entry["place"]["file"]).name, entry["place"]["line"])
                == (file.name, number)
            ]
            applied = {entry["id"] for entry in here if entry["applied"]}
            reasons = " ".join(entry["message"] for entry in here if not entry["applied"])
            for kind, word in re.findall(r"// (expect|forbid|refuse): (.*?)\s*(?=//|$)", line):
                holds = {
                    "expect": word in applied and (file.name, str(number), word) in remarks,
                    "forbid": word not in applied,
                    "refuse": not applied and word in reasons,
                }
                if not holds[kind]:
                    found = [entry["message"] for entry in here]
                    problems.append(f"{file.name}:{number}: {kind}: {word}, but {found}")
    assert not problems, "\n".join(problems)


if __name__ == "__main__":
    command = ["hpc-migrate", sys.argv[1], "-o", sys.argv[2], "--optimize", *sys.argv[3:]]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    check_markers(Path(sys.argv[1]), Path(sys.argv[2]), result.stderr)
