"""Jobs that are healthy, but strain a link, an agent or the coordinator."""

from network import RANK, NetworkTest, main, wait_until


class LoadTest(NetworkTest):
    def chatter(self, rate: str, *options: str, **variables: str) -> None:
        hosts = [self.host(name) for name in "ab"]
        hosts[0].throttle(rate)
        self.slow = hosts[0]
        for host in hosts:
            self.agent(host, "--private")
        (self.root / "gate").touch()
        self.start(
            "-n", "2", "-x", f"GATE={self.root}/gate", *options, RANK, "chatter", **variables
        )

    def await_output(self, size: int) -> None:
        output = self.root / "output"
        wait_until(lambda: output.stat().st_size > size or self.coordinator.poll() is not None)

    def expect_each_line_once(self) -> None:
        lines = [int(line) for line in self.text("output").splitlines()]
        self.assertTrue(lines and lines == list(range(len(lines))))

    def test_output_on_a_slow_link_freezes_no_rank(self) -> None:
        self.chatter("4mbit", HPCM_FREEZE_TIMEOUT="1")
        self.await_output(900_000)
        self.slow.throttle("1gbit")
        (self.root / "gate").unlink()
        self.expect_status(0)
        self.expect_each_line_once()

    def test_output_on_a_slow_link_holds_up_no_checkpoint(self) -> None:
        saving = ("--checkpoint-dir", "saved", "--checkpoint-every", "inf")
        self.chatter("80mbit", *saving)
        self.await_output(1_000_000)
        self.coordinator.terminate()
        self.expect_status(75, "resumes from the checkpoint")
        (self.root / "gate").unlink()
        for name in "cd":
            self.agent(self.host(name))
        self.start("-n", "2", *saving, RANK, "chatter")
        self.expect_status(0, "resuming from the checkpoint")
        self.expect_each_line_once()

    def test_many_files_do_not_silence_an_agent(self) -> None:
        # Deep names are slow to look at, and pipes need not come back.
        deep = "/".join(300 * "d")
        script = f"mkdir -p {deep}; echo done > out; cd {deep}; seq 30000 | xargs mkfifo"
        self.agent(self.host("a"), "--private", "--scratch", "/dev/shm")
        self.start("-n", "1", "sh", "-ec", script, HPCM_FREEZE_TIMEOUT="1")
        self.expect_status(0)
        self.assertEqual(self.text("work/out"), "done\n")

    def test_more_agents_than_descriptors(self) -> None:
        host = self.host("a")
        for _ in range(24):
            self.agent(host, "--private")
        self.prefix = ["prlimit", "--nofile=20:"]
        self.start("-n", "24", "sh", "-c", "echo done > $HPCM_RANK", HPCM_AGENT_TIMEOUT="10")
        self.expect_status(0)
        self.assertEqual([path.read_text() for path in self.work.iterdir()], 24 * ["done\n"])


if __name__ == "__main__":
    main()
