"""The system libraries that the runtime needs, and that a node with only Ray may lack."""

import re
import subprocess
from pathlib import Path

_WANTED = re.compile(r"^\s*(lib(?:uc[mpst]|numa|boost_context|g?omp)\.so\S*) => (/.*) \(0x", re.M)


def spare_libraries(launcher: Path, program: str) -> dict[str, bytes]:
    """Their contents, by the names under which they are loaded."""
    runtime = [launcher.parent.parent / "lib" / f"libhpcm_{name}.so" for name in ("ucx", "cpu")]
    try:
        # It lists what it can, whatever it says of the other files.
        listing = subprocess.run(
            ["ldd", *runtime, program],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except FileNotFoundError:
        return {}
    paths = dict(_WANTED.findall(listing.stdout))
    return {name: Path(path).read_bytes() for name, path in paths.items()}
