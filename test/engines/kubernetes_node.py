"""Stands in for the scheduler, the kubelet and the cluster's DNS.

Each pod is a process on a test host of its own, with the manifest's command, environment, user and
volumes. An image is a folder with `bin` and `lib`, over this machine's files.
"""

import base64
import contextlib
import os
import re
import signal
import ssl
import subprocess
import threading
import time
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import IO, Any
from urllib.parse import parse_qs, urlsplit

from hosts import Network
from kubernetes_cluster import CORE, Api

NODE, PORT = "node", 10250


def expand(text: str, variables: dict[str, str]) -> str:
    """As the kubelet does in a command: $$ is a dollar, and a known $(NAME) is its value."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)",
        lambda found: "$" if found[0] == "$$" else variables.get(found[1], found[0]),
        text,
    )


class Container:
    def __init__(self, command: list[str], variables: dict[str, str], folder: Path) -> None:
        self.process = subprocess.Popen(
            command,
            env=variables,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        self.log: list[bytes] = []
        self.deadline: float | None = None
        self.readers = [
            threading.Thread(target=self.record, args=(stream,), daemon=True)
            for stream in (self.process.stdout, self.process.stderr)
        ]
        for reader in self.readers:
            reader.start()

    def record(self, stream: IO[bytes]) -> None:
        for line in stream:
            now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%f000Z ")
            self.log.append(now.encode() + line)

    def has_ended(self) -> bool:
        return self.process.poll() is not None and not any(r.is_alive() for r in self.readers)

    def signal(self, number: int) -> None:
        """To the container's command, which is the child of the pod's process 1."""
        with contextlib.suppress(OSError, IndexError):
            process = self.process.pid
            for _ in range(2):
                process = int(
                    Path(f"/proc/{process}/task/{process}/children").read_text().split()[0]
                )
            os.kill(process, number)


class Node:
    def __init__(self, api: Api, network: Network, images: dict[str, Path]) -> None:
        self.api, self.network, self.images = api, network, images
        self.containers: dict[str, Container] = {}
        # For a test to set: a connection to a log breaks once it has caught up.
        self.breaks_logs = False
        self.connections = 0
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
        }
        api.call("POST", "/api/v1/nodes", {"metadata": {"name": NODE}, "status": status})
        for work in (self.tend_pods, self.serve_logs):
            threading.Thread(target=work, daemon=True).start()

    def tend_pods(self) -> None:
        while True:
            for pod in self.api.call("GET", f"{CORE}/pods")["items"]:
                self.tend(pod)
            time.sleep(0.1)

    def tend(self, pod: Any) -> None:
        name = pod["metadata"]["name"]
        container = self.containers.get(name)
        is_deleted = "deletionTimestamp" in pod["metadata"]
        if pod["status"]["phase"] in ("Succeeded", "Failed") or (is_deleted and not container):
            if is_deleted:
                self.api.call("DELETE", f"{CORE}/pods/{name}?gracePeriodSeconds=0")
        elif "nodeName" not in pod["spec"]:
            binding = {"metadata": {"name": name}, "target": {"name": NODE}}
            self.api.call("POST", f"{CORE}/pods/{name}/binding", binding)
        elif not container:
            self.start(pod)
        elif container.has_ended():
            code = container.process.returncode
            ending = {"exitCode": code, "reason": "Error" if code else "Completed"}
            self.report(pod, "Failed" if code else "Succeeded", {"terminated": ending})
        elif is_deleted and container.deadline is None:
            container.deadline = time.monotonic() + pod["metadata"]["deletionGracePeriodSeconds"]
            container.signal(signal.SIGTERM)
        elif container.deadline and time.monotonic() > container.deadline:
            container.signal(signal.SIGKILL)

    def report(self, pod: Any, phase: str, state: object) -> None:
        wanted = pod["spec"]["containers"][0]
        container = {"name": wanted["name"], "image": wanted["image"], "state": state}
        status = {"phase": phase, "containerStatuses": [container]}
        self.api.call("PATCH", f"{CORE}/pods/{pod['metadata']['name']}/status", {"status": status})

    def start(self, pod: Any) -> None:
        spec = pod["spec"]
        (wanted,) = spec["containers"]
        image = self.images.get(wanted["image"])
        if not image:
            self.report(pod, "Pending", {"waiting": {"reason": "ErrImagePull", "message": "none"}})
            return
        variables = {
            "PATH": f"{image}/bin:/usr/bin:/bin:/usr/sbin",
            "LD_LIBRARY_PATH": f"{image}/lib",
        }
        variables |= self.variables(pod)
        address, enter = self.network.add(spec["hostname"])
        service = self.api.call("GET", f"{CORE}/services/{spec['subdomain']}")["spec"]
        # Our pods never count as ready.
        if (
            service["clusterIP"] == "None"
            and service.get("publishNotReadyAddresses")
            and service["selector"].items() <= pod["metadata"]["labels"].items()
        ):
            self.network.publish(f"{spec['hostname']}.{spec['subdomain']}", address)

        enter += self.mounts(pod)
        user = spec["securityContext"]
        assert spec["shareProcessNamespace"], "process 1 is taken to be the pod's, here a shell"
        silently = 'exec 3>&2 2>/dev/null; (exec "$@" 2>&3 3>&-); exit'
        enter += ["unshare", "--pid", "--mount-proc", "--fork", "sh", "-c", silently, "sh"]
        enter += ["setpriv", f"--reuid={user['runAsUser']}", f"--regid={user['runAsGroup']}"]
        enter += ["--clear-groups", "--no-new-privs", "--bounding-set=-all"]
        command = [expand(word, variables) for word in wanted["command"] + wanted["args"]]
        folder = self.network.folder / pod["metadata"]["name"]
        folder.mkdir()
        os.chown(folder, user["runAsUser"], user["runAsGroup"])
        self.containers[pod["metadata"]["name"]] = Container(enter + command, variables, folder)
        self.report(pod, "Running", {"running": {}})

    def secret(self, name: str) -> dict[str, bytes]:
        data = self.api.call("GET", f"{CORE}/secrets/{name}")["data"]
        return {key: base64.b64decode(value) for key, value in data.items()}

    def mounts(self, pod: Any) -> list[str]:
        """The words that run a command with the pod's volumes, and a /run of its own."""
        words = ["sh", "-c", 'mount -t tmpfs none /run && exec "$@"', "sh"]
        bind = 'mount --bind --mkdir -o "$0" "$1" "$2" && shift 2 && exec "$@"'
        volumes = {volume["name"]: volume for volume in pod["spec"]["volumes"]}
        for mount in pod["spec"]["containers"][0]["volumeMounts"]:
            if claim := volumes[mount["name"]].get("persistentVolumeClaim"):
                source = self.network.folder / claim["claimName"]
                words += ["sh", "-c", bind, "rw", str(source), mount["mountPath"]]
            elif secret := volumes[mount["name"]].get("secret"):
                source = self.network.folder / f"{pod['metadata']['name']}.{mount['name']}"
                (source / "..data").mkdir(parents=True)
                for key, contents in self.secret(secret["secretName"]).items():
                    (source / "..data" / key).write_bytes(contents)
                    (source / key).symlink_to(f"..data/{key}")
                words += ["sh", "-c", bind, "ro", str(source), mount["mountPath"]]
        return words

    def variables(self, pod: Any) -> dict[str, str]:
        wanted = pod["spec"]["containers"][0]
        found: dict[str, str] = {}
        for source in wanted["envFrom"]:
            secret = self.secret(source["secretRef"]["name"])
            found |= {key: data.decode() for key, data in secret.items()}
        for variable in wanted["env"]:
            # The Job controller adds the index so: metadata.labels['NAME'].
            field, key, _ = variable["valueFrom"]["fieldRef"]["fieldPath"].split("'")
            found[variable["name"]] = pod["metadata"][field[len("metadata.") : -1]][key]
        return found

    def serve_logs(self) -> None:
        node = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                address = urlsplit(self.path)
                self.send_response(200)
                self.end_headers()
                with contextlib.suppress(OSError):
                    node.send_log(address.path.split("/")[3], parse_qs(address.query), self.wfile)

            def log_message(self, *_: Any) -> None:
                pass

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.api.certificate, self.api.key)
        server = ThreadingHTTPServer(("127.0.0.1", PORT), Handler)
        server.socket = context.wrap_socket(server.socket, server_side=True)
        server.serve_forever()

    def send_log(self, pod: str, query: dict[str, list[str]], stream: Any) -> None:
        assert query["follow"] == query["timestamps"] == ["true"]
        container = self.containers[pod]
        self.connections += 1
        # It is cut to whole seconds on its way.
        since = query.get("sinceTime", [""])[0].rstrip("Z").encode()
        sent = 0
        while True:
            had_ended = container.has_ended()
            lines = container.log[sent:]
            stream.write(b"".join(line for line in lines if line >= since))
            sent += len(lines)
            if had_ended or (self.breaks_logs and sent > 0):
                return
            time.sleep(0.05)
