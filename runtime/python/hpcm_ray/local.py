"""Settings under which a Ray that is started for one job contacts no other host."""

import os
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def private_ray() -> Iterator[dict[str, str]]:
    """Must be entered before Ray is imported. Gives the variables that ranks are to get back."""
    original = {"HOME": os.path.expanduser("~")}
    with tempfile.TemporaryDirectory(prefix="hpcm-ray-home-") as home:
        # Without this file Ray asks the metadata servers of three clouds, even with statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("max_workers: 0\n")
        os.environ.update(
            PYTHONUSERBASE=site.getuserbase(),
            HOME=home,
            RAY_USAGE_STATS_ENABLED="0",
            # On any system, this makes 127.0.0.1 the node's address.
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        )
        yield original
