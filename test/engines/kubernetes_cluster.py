"""A real control plane: etcd, kube-apiserver, and the controllers of Jobs and of garbage."""

import json
import os
import ssl
import subprocess
import urllib.error
import urllib.request
from pathlib import Path
from typing import Any

from hosts import HEAD_ADDRESS, Network, wait_for

SERVER = "https://127.0.0.1:6443"
TOKEN = "only-for-this-test"
# It admits only pods that meet the "restricted" Pod Security Standard.
NAMESPACE = "restricted"
CORE = f"/api/v1/namespaces/{NAMESPACE}"


class Api:
    def __init__(self, folder: Path) -> None:
        self.certificate, self.key = folder / "certificate.pem", folder / "key.pem"
        request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
        subprocess.run(
            [*request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
            + ["-keyout", str(self.key), "-out", str(self.certificate)],
            check=True,
            capture_output=True,
        )
        self.trust = ssl.create_default_context(cafile=self.certificate)

    def call(self, method: str, path: str, body: object = None) -> Any:
        """Returns None if there is no such object."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        request = urllib.request.Request(
            SERVER + path,
            None if body is None else json.dumps(body).encode(),
            {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind},
            method=method,
        )
        try:
            with urllib.request.urlopen(request, context=self.trust, timeout=30) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            if error.code == 404:
                return None
            raise OSError(f"{method} {path}: {error.read().decode()}") from None

    def answers(self) -> bool:
        try:
            return bool(self.call("GET", "/api/v1/namespaces/default"))
        except OSError:
            return False


def write_configuration(api: Api, path: Path) -> None:
    cluster = {"server": SERVER, "certificate-authority": str(api.certificate)}
    context = {"cluster": "test", "user": "test", "namespace": NAMESPACE}
    settings = {
        "apiVersion": "v1",
        "kind": "Config",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": TOKEN}}],
        "contexts": [{"name": "test", "context": context}],
        "current-context": "test",
    }
    path.write_text(json.dumps(settings))


def start(kubernetes: Path, network: Network) -> Api:
    folder = network.folder / "kubernetes"
    folder.mkdir()
    api = Api(folder)
    (folder / "tokens").write_text(f"{TOKEN},test,test,system:masters\n")
    write_configuration(api, folder / "configuration")
    os.environ["KUBECONFIG"] = str(folder / "configuration")
    os.environ["KUBECACHEDIR"] = str(folder / "cache")
    os.environ["PATH"] = f"{kubernetes}/bin:{os.environ['PATH']}"

    network.daemon("etcd", kubernetes / "bin/etcd", f"--data-dir={folder}/etcd")
    network.daemon(
        "apiserver",
        kubernetes / "bin/kube-apiserver",
        "--etcd-servers=http://127.0.0.1:2379",
        "--bind-address=127.0.0.1",
        f"--advertise-address={HEAD_ADDRESS}",
        "--service-cluster-ip-range=198.51.100.0/24",
        f"--tls-cert-file={api.certificate}",
        f"--tls-private-key-file={api.key}",
        f"--token-auth-file={folder}/tokens",
        f"--service-account-key-file={api.certificate}",
        f"--service-account-signing-key-file={api.key}",
        f"--service-account-issuer={SERVER}",
    )
    wait_for("kube-apiserver", api.answers)
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    api.call("POST", "/api/v1/namespaces", {"metadata": {"name": NAMESPACE, "labels": labels}})
    api.call("POST", f"{CORE}/serviceaccounts", {"metadata": {"name": "default"}})
    network.daemon(
        "controllers",
        kubernetes / "bin/kube-controller-manager",
        f"--kubeconfig={folder}/configuration",
        "--controllers=job-controller,garbage-collector-controller",
        "--leader-elect=false",
        "--secure-port=0",
    )
    return api
