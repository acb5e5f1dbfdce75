"""Jobs without checkpoints over several hosts."""

import json
import os
import signal
import socket
import struct
import subprocess
import time
from pathlib import Path

from network import RANK, SCRIPTED_RANK, Host, NetworkTest, main, wait_until

HELLO, CHALLENGE = 0x68706401, 0x68706402


class JobTest(NetworkTest):
    def two_hosts(self, *options: str, shares: bool = True) -> list[Host]:
        hosts = [self.host(name, shares=shares) for name in "ab"]
        self.agents = [self.agent(host, *options) for host in hosts]
        return hosts

    def hang(self, *options: str, **variables: str) -> list[Host]:
        hosts = self.two_hosts(*options)
        self.start("-n", "2", SCRIPTED_RANK, "hang", **variables)
        wait_until(lambda: len(self.lines()) == 2)
        return hosts

    def expect_no_rank(self, hosts: list[Host]) -> None:
        wait_until(lambda: not any(host.processes("scripted_rank") for host in hosts))

    def test_places(self) -> None:
        first, second = self.host("node"), self.host("node")
        agents = [
            self.agent(first, "--name", "w9"),
            self.agent(second, "--name", "w10", "--ranks", "2"),
            self.agent(first, "--name", "w11"),
        ]
        self.start("-n", "4", RANK, "place")
        self.expect_status(0)
        places = ["0 on node: 0/2 0/2", "1 on node: 1/2 1/2"]
        places += ["2 on node-2: 0/2 0/2", "3 on node-2: 1/2 1/2"]
        self.assertEqual(self.lines(), [f"{place} sum 10" for place in places])
        self.assertEqual([agent.wait(10) for agent in agents], [0, 0, 0])
        self.assertEqual(list(self.work.iterdir()), [])

    def test_cores_gpus_and_environment(self) -> None:
        core = max(os.sched_getaffinity(0))
        self.agent(self.host("a"), "--rank", f"{core}/2,3", "--rank", f"{core}/", OWN="own")
        script = "echo $HPCM_RANK [${CUDA_VISIBLE_DEVICES-all}] $(taskset -pc $$ | cut -d: -f2)"
        script += " $OWN $SET $NAMED $OMP_PLACES $OTHER $HPCM_AGENT_SECRET"
        variables = {"NAMED": "named", "OMP_PLACES": "cores", "OTHER": "other"}
        self.start("-n", "2", "-x", "SET=set", "-x", "NAMED", "sh", "-c", script, **variables)
        self.expect_status(0)
        rest = f"{core} own set named cores"
        self.assertEqual(self.lines(), [f"0 [2,3] {rest}", f"1 [] {rest}"])

    def test_streams(self) -> None:
        self.two_hosts()
        numbers = [f"{number:07}" for number in range(300_000)]
        (self.root / "stdin").write_text("".join(f"{number}\n" for number in numbers))
        self.start("-n", "2", "sh", "-c", "cat; seq -f %07g 0 299999; echo $HPCM_RANK >&2")
        self.expect_status(0, "^(0\n1|1\n0)\n$")
        self.assertTrue(self.lines() == sorted(3 * numbers))

    def test_abort(self) -> None:
        self.two_hosts()
        self.start("-n", "2", SCRIPTED_RANK, "abort")
        self.expect_status(7, r"rank 1 on b called HPCM_Abort at .*scripted_rank.c:\d+ with code 7")

    def test_missing_program(self) -> None:
        self.agent(self.host("a"))
        self.start("-n", "1", "/no/such/program")
        self.expect_status(127, "on a: cannot run '/no/such/program': No such file")

    def test_deadlock(self) -> None:
        self.two_hosts()
        self.start("-n", "2", RANK, "deadlock", HPCM_DEADLOCK_TIMEOUT="0.1")
        self.expect_status(1, "rank 0 on a waits in HPCM_Recv.*\n.*rank 1 on b waits in HPCM_Recv")

    def test_interrupt(self) -> None:
        hosts = self.hang()
        self.coordinator.send_signal(signal.SIGINT)
        self.expect_status(130, "stopped the job: Interrupt")
        self.expect_no_rank(hosts)

    def test_killed_coordinator(self) -> None:
        hosts = self.hang()
        self.coordinator.kill()
        self.assertEqual([agent.wait(10) for agent in self.agents], [1, 1])
        self.expect_no_rank(hosts)

    def test_killed_agent(self) -> None:
        hosts = self.hang("--private")
        self.assertEqual(len(list(self.scratch.iterdir())), 2)
        hosts[1].signal("hpcm-run", signal.SIGKILL)
        self.expect_status(1, "rank 1 on b was lost: the connection to its agent has closed")
        self.expect_no_rank(hosts)
        wait_until(lambda: not list(self.scratch.iterdir()))

    def test_terminated_agent(self) -> None:
        self.hang()[1].signal("hpcm-run", signal.SIGTERM)
        self.expect_status(143, "the agent on b was sent SIGTERM")
        self.assertEqual([agent.wait(10) for agent in self.agents], [0, 75])

    def test_frozen_rank(self) -> None:
        self.hang(HPCM_FREEZE_TIMEOUT="1")[1].signal("scripted_rank", signal.SIGSTOP)
        self.expect_status(1, "rank 1 on b is frozen")

    def test_shipping(self) -> None:
        self.two_hosts(shares=False)
        (self.work / "data").mkdir()
        (self.work / "data/in").write_text("inner\n")
        (self.work / "unnamed").touch()
        (self.root / "far").write_text("outer\n")
        script = self.work / "app"
        script.write_text(
            "#!/bin/sh -e\ntest ! -e unnamed\nmkdir out\necho same > both\n"
            'cat data/in "$1" > out/$HPCM_RANK\nexec ./travelling_rank place\n'
        )
        script.chmod(0o755)
        self.start("-n", "2", "--file", "data", "--file=../far", "--file", RANK, "./app", "../far")
        self.expect_status(0)
        self.assertEqual(self.lines(), ["0 on a: 0/1 0/1 sum 3", "1 on b: 0/1 0/1 sum 3"])
        names = sorted(path.name for path in self.work.iterdir())
        self.assertEqual(names, ["app", "both", "data", "out", "unnamed"])
        self.assertEqual(self.text("work/out/0") + self.text("work/out/1"), 2 * "inner\nouter\n")
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_odd_results_come_back(self) -> None:
        host = self.host("a", shares=False)
        # Permissions bind this agent as they would any user's.
        host.prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
        agent = self.agent(host)
        (self.work / "in").write_text("old")
        names = ["two\nlines", "-rf", " ", os.fsdecode(b"\xff"), 255 * "n", "shut/file"]
        script = 'mkdir shut; for name; do printf %s "$name" > "./$name"; done; chmod 0 shut'
        script += "; touch -r in time; printf new 1<> in; touch -r time in"
        self.start("-n", "1", "--file", "in", "sh", "-ec", script, "sh", *names)
        self.expect_status(0)
        for name in names:
            self.assertEqual((self.work / name).read_bytes(), os.fsencode(name))
        self.assertEqual(self.text("work/in"), "new")
        self.assertEqual(agent.wait(10), 0)
        self.assertEqual(list(self.scratch.iterdir()), [])

    def test_file_that_was_not_shipped_is_not_lost(self) -> None:
        self.agent(self.host("a", shares=False))
        (self.work / "out").mkdir()
        for name, text in {"out/table": "old\n", "shipped": "old\n", "same": "new\n"}.items():
            (self.work / name).write_text(text)
        script = "mkdir out; echo new >> out/table; echo new | tee shipped > same"
        self.start("-n", "1", "--file", "shipped", "sh", "-c", script)
        self.expect_status(0, r"not given \('out/table'\); the old ones are kept in .*replaced-")
        (shelf,) = self.work.glob(".hpcm-*")
        self.assertEqual((shelf / "out/table").read_text(), "old\n")
        self.assertEqual(self.text("work/out/table") + self.text("work/shipped"), "new\nnew\n")

    def test_host_lost_while_it_is_sent_files(self) -> None:
        hosts = self.two_hosts(shares=False)
        (self.work / "in").write_bytes(contents := os.urandom(4 << 20))
        hosts[0].throttle("1mbit", is_inward=True)
        self.start("-n", "2", "--file", "in", "sh", "-c", "cp in copy.$HPCM_RANK")
        wait_until(lambda: len(list(self.scratch.glob("*/work/in"))) == 2)
        hosts[0].destroy()
        self.agent(self.host("c", shares=False))
        self.expect_status(0)
        self.assertTrue([path.read_bytes() for path in self.work.iterdir()] == 3 * [contents])

    def test_folder_of_an_image(self) -> None:
        host = self.host("a", shares=False)
        own = Path(f"/proc/{host.init}/root{self.work}")
        (own / "out").mkdir()
        (own / "out/log").write_text("old\n")
        with (own / "large").open("w") as large:
            large.truncate(1 << 30)
        self.agent(host)
        self.start("-n", "1", "sh", "-c", "stat -Lc %s large >> out/log")
        self.expect_status(0)
        self.assertEqual([path.name for path in self.work.iterdir()], ["out"])
        self.assertEqual(self.text("work/out/log"), f"old\n{1 << 30}\n")
        self.assertEqual((own / "out/log").read_text(), "old\n")

    def test_suspension_loses_no_host(self) -> None:
        hosts = self.hang(HPCM_FREEZE_TIMEOUT="1")
        state = Path(f"/proc/{hosts[1].processes('scripted_rank')[0]}/status")
        self.coordinator.send_signal(signal.SIGTSTP)
        time.sleep(1.2)
        self.coordinator.send_signal(signal.SIGCONT)
        wait_until(lambda: "stopped" not in state.read_text())
        time.sleep(0.2)
        self.coordinator.terminate()
        self.expect_status(143, "^hpcm-run: stopped the job: Terminated\n$")

    def test_one_file_from_two_hosts(self) -> None:
        self.two_hosts(shares=False)
        self.start("-n", "2", "sh", "-c", "echo $HPCM_RANK >> out")
        self.expect_status(1, "each has written its own 'out'; the second is kept as 'out.rank-1'")
        self.assertEqual(self.text("work/out") + self.text("work/out.rank-1"), "0\n1\n")

    def test_profile_with_another_clock(self) -> None:
        later = ["unshare", "--time", "--monotonic", "100000", "--fork"]
        hosts = [self.host(name, shares=False) for name in "ab"]
        if subprocess.run([*later, "true"], check=False).returncode == 0:
            hosts[1].prefix = later
        for host in hosts:
            self.agent(host)
        self.start("-n", "2", "--profile", "prof", RANK, "place")
        self.expect_status(0, "profile.html")
        profile = json.loads(self.text("work/prof/profile.json"))
        self.assertEqual([rank["state"] for rank in profile["ranks"]], ["finished", "finished"])
        self.assertEqual({(r["from"], r["to"]) for r in profile["traffic"]}, {(0, 1), (1, 0)})
        events = json.loads(self.text("work/prof/timeline.json"))["traceEvents"]
        calls = [event for event in events if event["name"] == "HPCM_Allreduce"]
        self.assertEqual(len(calls), 2)
        for call in calls:
            self.assertTrue(0 < call["ts"] < 1e6 * profile["seconds"], call)

    def test_strangers(self) -> None:
        host = self.host("a")
        self.start("-n", "1", "echo", "ran")
        self.assertEqual(self.agent(host, HPCM_AGENT_SECRET=16 * "x").wait(10), 1)
        self.assertIn("does not have the job's secret", self.text("agent-errors"))
        with socket.create_connection(("10.77.0.1", 7070), 10) as browser:
            browser.sendall(b"GET / HTTP/1.1\r\n\r\n")
            self.assertIn(b"foreign data", browser.recv(1000))
        with socket.create_connection(("10.77.0.1", 7070), 10):
            self.agent(host)
            self.expect_status(0)
        self.assertEqual(self.lines(), ["ran"])

    def test_coordinator_without_the_secret(self) -> None:
        with socket.create_server(("10.77.0.1", 7070)) as mock:
            mock.settimeout(10)
            agent = self.agent(self.host("a"))
            with mock.accept()[0] as link:
                self.assertEqual(struct.unpack_from("<I", link.recv(1000)), (HELLO,))
                link.sendall(struct.pack("<III", CHALLENGE, 0, 0))
                # The agent's own proof will not do.
                link.sendall(link.recv(1000))
                self.assertEqual(agent.wait(10), 1)
        self.assertIn("coordinator does not have the job's secret", self.text("agent-errors"))

    def test_nobody_comes(self) -> None:
        self.assertEqual(self.agent(self.host("a"), HPCM_AGENT_TIMEOUT="0.1").wait(10), 1)
        self.assertIn("cannot reach the coordinator at 10.77.0.1", self.text("agent-errors"))
        self.start("-n", "2", "true", HPCM_AGENT_TIMEOUT="0.1")
        self.expect_status(1, "no agent has offered room for 2 of the ranks")


if __name__ == "__main__":
    main()
