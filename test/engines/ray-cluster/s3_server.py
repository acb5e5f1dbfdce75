"""SeaweedFS as an S3 server on the private network's loopback device."""

import json
import os
import subprocess
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import private_network
from ray_cluster import wait_for

PROGRAM = private_network.TOOLS / "s3" / "bin" / "weed"
ENDPOINT = "127.0.0.1:8333"
# A new server holds writes back for about this long.
SECONDS_TO_SETTLE = 18


def uri(path: str) -> str:
    """With a region and an endpoint, pyarrow asks nobody else."""
    return f"s3://{path}?region=us-east-1&scheme=http&endpoint_override={ENDPOINT}"


def _keys() -> tuple[str, str]:
    assert private_network.is_inside()
    return os.environ["AWS_ACCESS_KEY_ID"], os.environ["AWS_SECRET_ACCESS_KEY"]


@cache
def start() -> float:
    """Returns when it was started. It ends with the namespaces."""
    key, secret = _keys()
    folder = Path.home() / "s3"
    folder.mkdir()
    credentials = [{"accessKey": key, "secretKey": secret}]
    identity = {"name": "test", "credentials": credentials, "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = {
        "dir": folder,
        "ip": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 16,
        "volume.max": 32,
        "volume.minFreeSpace": "10MiB",
        "s3": "true",
        "s3.config": folder / "s3.json",
        "s3.port.iceberg": 0,
        "s3.localSocket": folder / "s3.sock",
        "filer.localSocket": folder / "filer.sock",
    }
    command = [str(PROGRAM), "server", *(f"-{name}={value}" for name, value in options.items())]
    with (folder / "log").open("w") as log:
        subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    return time.monotonic()


def store_with(bucket: str) -> Any:
    """A pyarrow file system, once the bucket can be written."""
    from pyarrow import fs

    time.sleep(max(0, start() + SECONDS_TO_SETTLE - time.monotonic()))
    key, secret = _keys()
    store = fs.S3FileSystem(
        access_key=key,
        secret_key=secret,
        region="us-east-1",
        scheme="http",
        endpoint_override=ENDPOINT,
        allow_bucket_creation=True,
    )

    def is_ready() -> bool:
        with suppress(OSError):
            store.create_dir(bucket)
            with store.open_output_stream(f"{bucket}/ready") as stream:
                stream.write(bytes(1 << 16))
            return True
        return False

    wait_for("the S3 server", is_ready)
    return store
