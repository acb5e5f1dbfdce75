"""Runs a case with device buffers on each path that can be forced, and checks that it took it."""

import re
from collections.abc import Callable
from pathlib import Path

# Settings, and the log line that shows the path. With no eager limit, short messages take it too.
PATHS = [
    ("PATH=network", "sends by network"),
    ("PATH=ipc", "receives by ipc"),
    ("PATH=shared", "receives by shared"),
    ("PATH=staged", "sends by staged"),
    ("PACK=strided", "packs by strided"),
    ("PACK=kernel", "packs by kernel"),
    ("PACK=blocks", "packs by blocks"),
    ("REDUCE=device", "reduces on device"),
    ("REDUCE=host", "reduces on host"),
]

# Given the ranks and settings, returns standard output and standard error.
Runner = Callable[[str, dict[str, str]], tuple[str, str]]


def check_paths(case: Path, start: Runner) -> list[str]:
    """Returns the settings whose path the case did not take."""
    missed = []
    for setting, line in PATHS:
        name, value = setting.split("=")
        settings = {f"HPCM_DEVICE_{name}": value, "HPCM_DEVICE_LOG": "1", "HPCM_EAGER_LIMIT": "0"}
        logs = ""
        for file in sorted(case.glob("expected.*.txt")):
            printed, log = start(file.name.split(".")[1], settings)
            assert printed == file.read_text(), f"with {setting}, {file} differs from:\n{printed}"
            logs += log
        if not re.search(rf"^hpcm: rank \d+: HPCM_\w+ at \S+: {line} ", logs, re.MULTILINE):
            missed.append(setting)
    return missed
