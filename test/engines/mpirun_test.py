"""Migrated programs under the launchers of Open MPI, which serves PMIx, and MPICH."""

import shlex
import shutil

from engine_case import EngineCase
from hosts import Network, isolate, skip
from programs import expected, program

OPEN_MPI = ("mpiexec.openmpi", "--allow-run-as-root", "--oversubscribe")
MPICH = ("mpiexec.mpich", "-launcher", "fork", "-localhost", "127.0.0.1", "-hosts", "127.0.0.1")


class UnderMpirun(EngineCase):
    def test_programs_run_across_hosts(self) -> None:
        remote = ("--mca", "plm_rsh_agent", str(self.shared / "remote"), "--host", "head:2,far:2")
        for name in ("groups", "gray-scott"):
            done = self.finish(*OPEN_MPI, *remote, "-n", "4", program(name))
            self.assertEqual(done.output, expected(name, 4))

    def test_programs_run_on_one_host(self) -> None:
        done = self.finish(*OPEN_MPI, "-n", "5", program("groups"))
        self.assertEqual((done.output, done.errors), (expected("groups", 5), ""))
        done = self.finish(*OPEN_MPI, "-n", "1", program("scripted"))
        self.assertEqual(done.output, "1 finished\n")

    def test_an_abort_ends_the_job_with_its_code(self) -> None:
        done = self.finish(*OPEN_MPI, "-n", "2", program("scripted"), "abort", status=7)
        self.assertRegex(done.errors, "rank 1 on head called HPCM_Abort at .* with code 7")

    def test_an_early_exit_ends_the_job(self) -> None:
        done = self.finish(*OPEN_MPI, "-n", "2", program("scripted"), "early-exit", status=3)
        self.assertIn("rank 1 on head exited with status 3 without calling", done.errors)

    def test_processes_never_run_alone_under_mpich(self) -> None:
        for options in ((), ("-pmi-port",)):
            done = self.finish(*MPICH, *options, "-n", "2", program("scripted"), status=None)
            self.assertIn("started by another launcher", done.errors)
            self.assertNotIn("finished", done.output)

    def test_processes_never_run_alone_when_pmix_fails(self) -> None:
        done = self.finish("env", "PMIX_NAMESPACE=gone", program("scripted"), status=1)
        self.assertRegex(done.errors, "started by another launcher .*PMIx")


def add_far_host(network: Network) -> None:
    address, enter = network.add("far")
    network.publish("far", address)
    # Stands in for ssh.
    remote = network.folder / "remote"
    remote.write_text(f'#!/bin/sh\nshift\nexec {shlex.join(enter)} sh -c "$*"\n')
    remote.chmod(0o755)


if __name__ == "__main__":
    if not shutil.which(OPEN_MPI[0]) or not shutil.which(MPICH[0]):
        skip("Open MPI and MPICH are needed")
    isolate()
    network = Network()
    EngineCase.shared = network.folder
    network.run_tests(lambda: add_far_host(network))
