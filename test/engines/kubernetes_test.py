"""`hpcm-run --on kubernetes`, with a real control plane and the pods of kubernetes_node."""

import hashlib
import json
import random
import shutil
import signal
from pathlib import Path
from typing import Any, ClassVar

import kubernetes_cluster
from engine_case import AWKWARD_WORDS, ECHO, Command, EngineCase, echoed
from hosts import Network, installed, isolate, wait_for
from kubernetes_cluster import CORE, Api
from kubernetes_node import Node
from programs import CHECKSUM, SOURCES, expected, program

ON_KUBERNETES = ("hpcm-run", "--on", "kubernetes", "--image", "solver:1")


def settings(**values: str) -> list[str]:
    pairs = (f"{name.replace('_', '-')}={value}" for name, value in values.items())
    return [word for pair in pairs for word in ("--engine-option", pair)]


class OnKubernetes(EngineCase):
    api: ClassVar[Api]
    node: ClassVar[Node]

    def pods(self, job: str, index: int) -> list[str]:
        selector = f"job-name={job},batch.kubernetes.io/job-completion-index={index}"
        found = self.api.call("GET", f"{CORE}/pods?labelSelector={selector}")["items"]
        return [pod["metadata"]["name"] for pod in found if pod["status"]["phase"] == "Running"]

    def wait_until_gone(self, job: str) -> None:
        def is_gone() -> bool:
            left = [
                self.api.call("GET", f"{CORE}/{kind}") for kind in ("pods", "services", "secrets")
            ]
            return not any(f'"{job}{end}"' in json.dumps(left) for end in ("", ".files"))

        wait_for(f"the objects of {job} to go", is_gone)

    def validated(self, *words: str) -> dict[str, Any]:
        """The objects of a dry run, as the server would store them."""
        (self.folder / "job.yaml").write_text(
            self.finish(*ON_KUBERNETES, "--dry-run", *words).output
        )
        create = "kubectl create --dry-run=server --validate=strict --warnings-as-errors -o json"
        text = self.finish(*create.split(), "-f", "job.yaml").output
        objects = json.loads("[" + text.replace("\n}\n{", "\n},{") + "]")
        return {each["kind"]: each for each in objects}

    def test_programs_run_across_pods(self) -> None:
        jobs = {
            name: self.start(*ON_KUBERNETES, *settings(name=name, ranks_per_pod="2"), "-n", n, name)
            for name, n in (("groups", "5"), ("gray-scott", "4"))
        }
        self.assertEqual(jobs["groups"].finish().output, expected("groups", 5))
        self.assertEqual(jobs["gray-scott"].finish().output, expected("gray-scott", 4))
        self.assertEqual(jobs["groups"].errors, "hpcm-run: created Kubernetes job groups\n")
        self.wait_until_gone("groups")

    def test_a_failure_comes_back_and_is_not_retried(self) -> None:
        done = self.finish(
            *(*ON_KUBERNETES, *settings(name="fails", volume=f"{self.folder.name}:/mnt")),
            *("-n", "2", "--checkpoint-dir", "/mnt/saved", "scripted", "abort"),
            status=7,
        )
        self.assertRegex(done.errors, "\nhpcm-run: rank 1 on fails-1 called HPCM_Abort at .* 7\n")
        self.assertEqual((done.output, done.errors.count("HPCM_Abort")), ("", 1))

    def test_arguments_stay_text(self) -> None:
        given = ("-x", "GIVEN=$(PASSED)\n", "-x", "PASSED")
        done = self.finish(
            "env", "PASSED=$(PATH) $$", *ON_KUBERNETES, "-n", "1", *given, *ECHO, *AWKWARD_WORDS
        )
        self.assertEqual(echoed(done.output), [*AWKWARD_WORDS, "$(PASSED)\n", "$(PATH) $$"])

    def test_files_reach_every_pod(self) -> None:
        (self.folder / "data/empty").mkdir(parents=True)
        # Nearly all that a Secret holds.
        mesh = random.Random(1).randbytes((1 << 20) - 300)
        (self.folder / "data/mesh $1.bin").write_bytes(mesh)
        script, outside = self.folder / "check", self.folder.with_suffix(".txt")
        script.write_text('#!/bin/sh\necho $(hostname) $(ls data; cat data/m*|md5sum; cat "$1")\n')
        script.chmod(0o755)
        outside.write_text("outside")
        files = ("--file", "data/", f"--file={script}", "--file", f"../{outside.name}")
        command = (script, f"../{outside.name}")
        done = self.finish(*ON_KUBERNETES, *settings(name="files"), "-n", "2", *files, *command)
        seen = f"empty mesh $1.bin {hashlib.md5(mesh).hexdigest()} - outside"
        self.assertEqual(sorted(done.output.splitlines()), [f"files-0 {seen}", f"files-1 {seen}"])
        self.wait_until_gone("files")

    def test_a_file_does_not_replace_another_on_the_volume(self) -> None:
        volume = self.folder
        self.setUp()
        (volume / "large").write_text("on the volume, ")
        (self.folder / "input").write_text("first\n")
        words = (*ON_KUBERNETES, *settings(volume=f"{volume.name}:/mnt"), "--wdir=/mnt", "-n", "1")
        words += ("--file", "input", "cat", "large", "input")
        self.assertEqual(self.finish(*words).output, "on the volume, first\n")
        (self.folder / "input").write_text("other\n")
        self.assertIn("'/mnt/input' on the volume differs", self.finish(*words, status=1).errors)
        self.assertEqual((volume / "input").read_text(), "first\n")

    def test_each_line_comes_once_although_the_connection_breaks(self) -> None:
        self.node.breaks_logs, self.node.connections = True, 0
        self.addCleanup(setattr, self.node, "breaks_logs", False)
        script = "for i in $(seq 20); do echo $i; echo same; echo e$i >&2; sleep 0.1; done"
        done = self.finish(*ON_KUBERNETES, "-n", "1", "sh", "-c", script)
        self.assertEqual(done.output, "".join(f"{i}\nsame\n" for i in range(1, 21)))
        self.assertEqual(done.errors.splitlines()[1:], [f"e{i}" for i in range(1, 21)])
        self.assertGreater(self.node.connections, 1)

    def long_run(self, name: str, *options: str) -> Command:
        return self.start(
            *(*ON_KUBERNETES, *settings(name=name, volume=f"{self.folder.name}:/mnt"), "-n", "2"),
            *("--wdir", "/mnt", "--checkpoint-dir", "/mnt/saved", "--checkpoint-every", "0.2"),
            *(*options, "long-run", "3"),
        )

    def start_long_run(self, name: str, *options: str) -> Command:
        """In a new folder."""
        self.setUp()
        command = self.long_run(name, *options)
        self.wait_for_step(15)
        return command

    def test_a_terminated_command_resumes(self) -> None:
        # The job appends to this input, and must resume with its own version.
        log = self.folder / "given/steps.log"
        log.parent.mkdir()
        log.touch()
        command = self.start_long_run("terminated", f"--file={log}")
        command.process.terminate()
        self.assertIn("resumes from the checkpoint", command.finish(75).errors)
        resumed = self.long_run("resumed", f"--file={log}").finish()
        self.assertEqual(resumed.output, CHECKSUM)
        self.assertIn("is kept, since the job is resuming", resumed.errors)
        self.assertEqual(self.steps(), list(range(150)))

    def test_a_lost_pod_ends_a_job_without_checkpoints(self) -> None:
        words = (*settings(name="lost"), "-n", "2", "scripted", "hang")
        command = self.start(*ON_KUBERNETES, *words)
        wait_for("the ranks", lambda: command.output.count("\n") == 2)
        self.node.containers[self.pods("lost", 1)[0]].signal(signal.SIGKILL)
        self.assertIn("rank 1 on lost-1", command.finish(None).errors)

    def test_the_job_resumes_when_a_pod_is_replaced(self) -> None:
        # All at once, since the Job controller waits 10 s before it replaces a pod.
        warned, killed = [], []
        for index in (0, 1):
            # An eviction does not count as a restart.
            command = self.start_long_run(f"evicted{index}", "--max-restarts", "0")
            (pod,) = self.pods(f"evicted{index}", index)
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
            self.api.call("POST", f"{CORE}/pods/{pod}/eviction", eviction)
            warned.append((command, self.folder))
            killed.append(self.start_long_run(f"killed{index}"))
            self.wait_for_step(40)
            self.node.containers[self.pods(f"killed{index}", index)[0]].signal(signal.SIGKILL)

        for command in [*killed, *(command for command, _ in warned)]:
            self.assertEqual(command.finish().output, CHECKSUM)
            self.assertIn("from the checkpoint", command.errors)
        for _, self.folder in warned:
            self.assertEqual(self.steps(), list(range(150)))

    def test_a_stuck_job_says_why_keeps_its_name_and_goes_on_an_interrupt(self) -> None:
        words = (*ON_KUBERNETES, "--image", "absent", *settings(name="stuck"), "-n", "1", "true")
        command = self.start(*words)
        wait_for("the reason", lambda: "ErrImagePull" in command.errors)
        self.assertIn("already exists", self.finish(*words, status=1).errors)
        self.assertTrue(self.api.call("GET", f"{CORE}/secrets/stuck"))
        command.process.send_signal(signal.SIGINT)
        command.finish(130)
        self.wait_until_gone("stuck")

    def test_the_manifest_asks_for_what_the_ranks_need(self) -> None:
        objects = self.validated(
            *("-n", "7", "--cpus-per-rank", "4", "--gpus-per-rank", "1", "--memory-per-rank", "2G"),
            *("--resource", "example.com/nic=0.5", "--placement", "spread"),
            *settings(ranks_per_pod="2", volume="results", grace="300", node_selector="pool=a"),
            *("--checkpoint-dir", "/data/saved", "/opt/3D_Solver.x"),
        )
        job = objects["Job"]
        self.assertRegex(job["metadata"]["name"], "^d-solver-x-[0-9a-f]{6}$")
        pod = job["spec"]["template"]["spec"]
        limits = {"cpu": "8", "memory": str(4 << 30), "nvidia.com/gpu": "2", "example.com/nic": "1"}
        self.assertEqual(pod["containers"][0]["resources"], {"limits": limits, "requests": limits})
        self.assertEqual((job["spec"]["completions"], job["spec"]["parallelism"]), (4, 4))
        self.assertEqual(pod["terminationGracePeriodSeconds"], 300)
        self.assertEqual(pod["nodeSelector"], {"pool": "a"})
        self.assertIn("podAntiAffinity", pod["affinity"])
        self.assertIn("HPCM_AGENT_SECRET", objects["Secret"]["data"])

    def test_what_cannot_be_done_is_refused(self) -> None:
        (self.folder / "large").write_bytes(bytes(1 << 20))
        for words, status, message in (
            (["--file", "large"], 2, "volume=CLAIM"),
            (["--file", "absent"], 2, "absent': No such file"),
            (["--checkpoint-dir", "/data/saved"], 2, "lost with its pod"),
            ([*settings(volume="v"), "--checkpoint-dir", "/data/../tmp"], 2, "lost with its pod"),
            (settings(name="Big"), 2, "cannot name a job"),
            (settings(colour="red"), 2, "unknown engine option 'colour'"),
            (["-x", "A=\udcff"], 2, "only UTF-8"),
            (settings(namespace="none"), 1, 'namespaces "none" not found'),
        ):
            done = self.finish(*ON_KUBERNETES, "-n", "2", *words, "true", status=status)
            self.assertIn(message, done.errors)


def make_image(folder: Path) -> Path:
    """The pods' user may not be able to read the build folder."""
    launcher = Path(shutil.which("hpcm-run") or "").resolve()
    for part in ("bin", "lib"):
        (folder / part).mkdir(parents=True)
    for file in (launcher, *map(program, [*SOURCES, "scripted"])):
        shutil.copy(file, folder / "bin")
    for library in launcher.parent.parent.glob("lib/libhpcm_*.so"):
        shutil.copy(library, folder / "lib")
    return folder


def start(kubernetes: Path, network: Network) -> None:
    EngineCase.shared = network.folder
    OnKubernetes.api = kubernetes_cluster.start(kubernetes, network)
    images = {"solver:1": make_image(network.folder / "image")}
    OnKubernetes.node = Node(OnKubernetes.api, network, images)


if __name__ == "__main__":
    kubernetes = installed("kubernetes")
    isolate()
    network = Network()
    network.run_tests(lambda: start(kubernetes, network))
