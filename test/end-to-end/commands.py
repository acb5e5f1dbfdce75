"""Runs the commands under test, and looks at the trees that they leave."""

import os
import subprocess
from pathlib import Path

OUR_FILES = ("hpcm-report.json", ".hpcm-manifest")


def run(
    *command: str | Path,
    status: int = 0,
    folder: Path | None = None,
    device: str = "cpu",
    settings: dict[str, str] | None = None,
) -> subprocess.CompletedProcess[str]:
    """Fails unless the command ends with `status`. The user's own settings do not reach it."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("HPCM_", "MAKE", "MFLAGS"))
    }
    result = subprocess.run(
        command,
        cwd=folder,
        env=environment | {"HPCM_DEVICE": device} | (settings or {}),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=240,
        check=False,
    )
    if result.returncode != status:
        raise AssertionError(
            f"{' '.join(map(str, command))}: exit status {result.returncode}, not {status}\n"
            f"{result.stdout}{result.stderr}"
        )
    return result


def snapshot(folder: Path) -> dict[Path, bytes]:
    """The contents of the user's files under `folder`."""
    return {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name not in OUR_FILES
    }
