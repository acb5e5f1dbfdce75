"""The cpu device's strict mode: what it reports, and the order in which it runs work."""

import signal
import tempfile
import unittest
from pathlib import Path

from commands import run

SOURCE = Path(__file__).with_name("strict") / "mistakes.cu"


def place(marker: str) -> str:
    lines = SOURCE.read_text().splitlines()
    (number,) = (at for at, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))
    return f"mistakes.cu:{number}"


class StrictTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.folder = Path(scratch.name, "out")
        run("hpc-migrate", SOURCE, "-o", cls.folder)
        run("hpcm-c++", SOURCE.name, "-o", "app", folder=cls.folder)

    def start(self, part: str, status: int = 0, mode: str = "1", ranks: int = 1) -> str:
        command = ["hpcm-run", "-n", str(ranks), "./app", part]
        result = run(
            *command, status=status, folder=self.folder, settings={"HPCM_CPU_STRICT": mode}
        )
        return result.stdout + result.stderr

    def test_a_missing_copy_names_the_allocation(self) -> None:
        self.assertEqual(self.start("no-copy", mode="0"), "7\n")
        for mode in ("1", "pages"):
            for part in ("no-copy", "no-copy-in-callback"):
                self.assertRegex(
                    self.start(part, 128 + signal.SIGSEGV, mode),
                    rf"400 bytes allocated at {place('device')};.*\[missing-copy]",
                )

    def test_a_copy_that_was_not_waited_for_names_the_allocation(self) -> None:
        self.assertRegex(
            self.start("no-wait-for-copy", 128 + signal.SIGSEGV),
            rf"400 bytes allocated at {place('pinned')},.*\[missing-sync]",
        )

    def test_a_message_that_overtakes_a_kernel_names_all_three(self) -> None:
        self.assertRegex(
            self.start("no-wait-for-kernel", 128 + signal.SIGABRT, ranks=2),
            rf"{place('late kernel')}: .*HPCM_Sendrecv at {place('early message')}.*"
            rf"{place('device')};.*\[missing-sync]",
        )

    def test_a_message_may_overlap_a_kernel_on_another_part(self) -> None:
        self.assertEqual(self.start("overlap", ranks=2), "")

    def test_only_what_is_waited_for_runs(self) -> None:
        self.assertEqual(self.start("order"), "0 0 | 0 1 | 2 1 | 3 3 | not ready, then timed\n")

    def test_a_trap_is_reported_by_the_wait(self) -> None:
        self.assertEqual(self.start("trap"), "cudaSuccess cudaErrorLaunchFailure\n")

    def test_other_faults_stay_plain(self) -> None:
        self.assertNotIn("allocated", self.start("null", 128 + signal.SIGSEGV))

    def test_bad_settings_are_named(self) -> None:
        self.assertIn("it must be 0, 1, pages", self.start("order", 1, mode="yes"))
        result = run(self.folder / "app", "order", status=1, settings={"HPCM_DEVICE_PATH": "dma"})
        self.assertIn("HPCM_DEVICE_PATH is 'dma'; it must be one of", result.stderr)


if __name__ == "__main__":
    unittest.main()
