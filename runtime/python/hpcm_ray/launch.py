"""`hpcm-run --on ray` as a function."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Literal

PathName = str | os.PathLike[str]


def run(
    command: Sequence[PathName],
    ranks: int | tuple[int, int],
    *,
    cpus_per_rank: int | None = None,
    gpus_per_rank: int | None = None,
    memory_per_rank: int | None = None,
    resources: Mapping[str, float] | None = None,
    placement: Literal["pack", "spread"] | None = None,
    files: Sequence[PathName] = (),
    env: Mapping[str, str] | None = None,
    checkpoint_dir: PathName | None = None,
    checkpoint_every: float | None = None,
    max_restarts: int | None = None,
    address: str | None = None,
    options: Sequence[str] = (),
    launcher: PathName = "hpcm-run",
    cwd: PathName | None = None,
    input: str = "",
    capture_output: bool = False,
    check: bool = True,
) -> subprocess.CompletedProcess[str]:
    """Runs a migrated program to its end, on the cluster that this process is connected to.

    `ranks` is a number, or the least and the most. `memory_per_rank` is in bytes, and `env` holds
    variables for the ranks. The others up to `address` are the options of hpcm-run with those
    names, and `options` are further words for it. The last four are as for `subprocess.run`: with
    `check`, a job that fails raises `subprocess.CalledProcessError`.

    The job ends if the calling process does.
    """
    if isinstance(command, str) or isinstance(files, str) or isinstance(options, str):
        raise TypeError("command, files and options are lists of words, not strings")
    settings = {
        "-n": ranks if isinstance(ranks, int) else f"{ranks[0]}:{ranks[1]}",
        "--cpus-per-rank": cpus_per_rank,
        "--gpus-per-rank": gpus_per_rank,
        "--memory-per-rank": None if memory_per_rank is None else f"{memory_per_rank / 1024}K",
        "--placement": placement,
        "--checkpoint-dir": None if checkpoint_dir is None else os.fspath(checkpoint_dir),
        "--checkpoint-every": checkpoint_every,
        "--max-restarts": max_restarts,
        "--address": address or _own_cluster(),
    }
    words = [os.fspath(launcher), "--on", "ray"]
    words += [f"{name}={value}" for name, value in settings.items() if value is not None]
    words += [f"--resource={name}={amount}" for name, amount in (resources or {}).items()]
    words += [f"--file={os.fspath(path)}" for path in files]
    words += [f"-x={name}={value}" for name, value in (env or {}).items()]
    words += [*options, "--", *(os.fspath(word) for word in command)]
    return subprocess.run(
        words,
        env=os.environ | {"HPCM_RAY_PYTHON": sys.executable, "HPCM_RAY_CALLER": str(os.getpid())},
        cwd=cwd,
        input=input,
        capture_output=capture_output,
        text=True,
        errors="replace",
        check=check,
    )


def _own_cluster() -> str | None:
    ray = sys.modules.get("ray")
    return str(ray.get_runtime_context().gcs_address) if ray and ray.is_initialized() else None
