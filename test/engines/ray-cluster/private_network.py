"""Namespaces and settings under which Ray and an S3 server can reach nothing but each other."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

SKIPPED = 77
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "hpc-migrate" / "ray"
# Ray sends a last report even with statistics off. It goes to a mock here.
REPORT_PORT = 8099

NAMESPACES = ["--map-root-user", "--net", "--pid", "--uts", "--ipc", "--mount-proc"]
UNSHARE = ["unshare", *NAMESPACES, "--fork", "--kill-child"]
# The shell stays, to adopt orphans. When it ends, the kernel kills whatever is left.
ENTER = """set -e
ip link set lo up
hostname head
mount -t sysfs none /sys
mount -t tmpfs none /dev/shm
for file in hosts resolv.conf; do mount --bind "$HOME/$file" /etc/$file; done
"$@"
"""


def obstacle(python: Path) -> str | None:
    if not python.exists():
        return f"there is no {python}; run scripts/install-ray"
    if not shutil.which("unshare") or not shutil.which("ip"):
        return "unshare or ip is not installed"
    probe = [*UNSHARE, "mount", "-t", "sysfs", "none", "/sys"]
    result = subprocess.run(probe, capture_output=True, text=True, check=False)
    return f"no namespace can be made: {result.stderr.strip()}" if result.returncode else None


def prepare(folder: Path, python: Path) -> dict[str, str]:
    """Makes `folder` the home of all that runs inside, and returns its whole environment."""
    # Without this file Ray asks cloud metadata servers where it runs.
    (folder / "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
    names = "".join(f"127.0.0.{number} node{number}\n" for number in range(2, 100))
    (folder / "hosts").write_text(f"127.0.0.1 localhost head\n{names}")
    (folder / "resolv.conf").write_text("nameserver 127.0.0.1\n")
    return {
        "PATH": f"{python.parent}:{os.environ['PATH']}",
        "HOME": str(folder),
        "XDG_CACHE_HOME": str(TOOLS.parent.parent),
        "RAY_TMPDIR": str(folder),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": f"http://127.0.0.1:{REPORT_PORT}/",
        # The dashboard asks these two for their health.
        "RAY_GRAFANA_HOST": "DISABLED",
        "RAY_PROMETHEUS_HOST": f"http://127.0.0.1:{REPORT_PORT}",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy-secret",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "UCX_NET_DEVICES": "lo",
        "HPCM_DEVICE": "cpu",
        "HPCM_TEST_NETWORK": "private",
    }


def inside(*command: str | Path) -> list[str]:
    """The command dies with this process."""
    return ["setpriv", "--pdeathsig=KILL", *UNSHARE, "sh", "-c", ENTER, "sh", *map(str, command)]


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """Its name is short, since Ray's sockets are deep within it."""
    return tempfile.TemporaryDirectory(prefix="ray", dir="/tmp")


def is_inside() -> bool:
    return os.environ.get("HPCM_TEST_NETWORK") == "private"


def enter() -> None:
    """Runs this script again inside, under the Python that has Ray, and exits as that does."""
    if is_inside():
        return
    python = TOOLS / "python" / "bin" / "python"
    if reason := obstacle(python):
        print(f"Skipped: {reason}")
        sys.exit(SKIPPED)
    with scratch_folder() as folder:
        command = inside(python, "-B", *sys.argv)
        status = subprocess.call(command, env=prepare(Path(folder), python))
    sys.exit(status)
