"""`hpc-migrate verify`: what it passes, what it catches, and when it says that it cannot tell."""

import unittest
from pathlib import Path

from commands import ScratchTest, run, snapshot

SOURCE = Path(__file__).with_name("verify") / "heat.c"
MAKEFILE = "CC = mpiicc\napp: heat.c\n\t$(CC) heat.c -o app\n"
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(heat C)
find_package(MPI REQUIRED)
add_executable(app heat.c)
target_link_libraries(app MPI::MPI_C)
"""


class VerifyTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.put("src/heat.c", SOURCE.read_text())
        self.put("src/Makefile", MAKEFILE)
        self.migrate("src", "-o", "out")

    def plant(self, right: str, wrong: str) -> None:
        self.assertIn(right, self.get("out/heat.c"))
        self.put("out/heat.c", self.get("out/heat.c").replace(right, wrong))

    def verify(self, *options: str, part: str = "all", ranks: int = 2, status: int = 0) -> str:
        command = ["verify", "src", "out", "-n", str(ranks), *options, "--", "./app", part]
        text = self.output_of("hpc-migrate", *command, status=status)
        self.assertEqual("SAME\n" in text, status == 0, text)
        return text

    def test_it_passes_the_same_answers_and_lists_the_timings(self) -> None:
        before = snapshot(self.folder)
        text = self.verify(ranks=3)
        self.assertRegex(text, r"rank 2's standard output: rank 2 holds 0.3703701 after <[\d.]+> s")
        self.assertIn("8 bytes of binary files", text)
        self.assertIn("Tolerance: 1e-12 relative", text)
        self.assertEqual(snapshot(self.folder), before)

    def test_it_shows_a_wrong_digit_unless_the_tolerance_allows_it(self) -> None:
        self.plant("0.1234567", "0.1234568")
        text = self.verify("--record=runs", status=1)
        self.assertIn("line 1 of rank 0's standard output: '0.1234567' became '0.1234568'", text)
        self.assertIn("0.1234568", self.get("runs/migrated/stdout.0"))
        self.assertIn("is 8.1e-07", self.verify("--tolerance=1e-5"))

    def test_it_compares_files(self) -> None:
        self.plant("2.5;", "2.5000000000001;")
        self.assertIn("offset 0 of field.bin", self.verify(status=1))
        self.verify("--binary=double")
        self.plant('"total.txt"', '"sum.txt"')
        self.assertIn("sum.txt: only the migrated", self.verify("--ignore-file=*.bin", status=1))

    def test_it_finds_a_file_whose_name_changes_from_run_to_run(self) -> None:
        self.verify(part="stamped", ranks=1)
        self.plant("0.1234567", "0.1234568")
        self.assertIn("line 1 of run-*.txt", self.verify(part="stamped", ranks=1, status=1))

    def test_it_compares_the_exit_status(self) -> None:
        self.plant("status = 0", "status = 5")
        self.assertRegex(self.verify(status=1), r"exit status(.|\n)*original: 0\n *migrated: 5")

    def test_a_timing_that_two_runs_share_is_still_found_out(self) -> None:
        self.plant("napCoarsely(400)", "napCoarsely(1)")
        self.assertRegex(self.verify(part="coarse", ranks=1), r"answer 42 in <[\d.]+> s")

    def test_it_never_passes_for_want_of_evidence(self) -> None:
        self.assertIn("there is no output", self.verify(part="silent", status=2))
        self.assertIn("every one differs", self.verify(part="timing", status=2))
        self.assertIn("there is no output", self.verify("--ignore=.", part="print", status=2))
        self.assertIn("ended with status 3", self.verify(part="fail", status=2))
        self.verify("--status=3", part="fail", ranks=1)
        self.assertIn("within 2 s", self.verify("--timeout=2", part="hang", status=2))
        self.plant("int main", "syntax error main")
        self.assertIn("the migrated tree does not build", self.verify(status=2))

    def test_an_original_that_cannot_run_needs_a_recording(self) -> None:
        self.output_of("hpc-migrate", "verify", "src", "-n2", "--record=home", "--", "app", "all")
        absent = "--mpirun=no-such-launcher"
        self.assertRegex(self.verify(absent, status=2), "not installed(.|\n)*--against")
        recorded = [absent, "--against=home"]
        self.assertIn("the original is not run", self.verify(*recorded))
        self.assertIn("another run", self.verify(*recorded, ranks=3, status=2))
        self.plant("0.1234567", "0.1234568")
        self.verify(*recorded, status=1)

    def test_saved_output_serves_in_any_order_of_the_ranks(self) -> None:
        lines = ["rank 1 holds 0.2469134 after {} s\n", "rank 0 holds 0.1234567 after {} s\n"]
        self.put("one.txt", "".join(lines).format(1.5, 1.6))
        self.put("two.txt", "".join(reversed(lines)).format(1.7, 1.8))
        both = ["--against=one.txt", "--against=two.txt"]
        self.verify(*both, part="print")
        self.verify(both[0], "--ignore=after (.*) s", part="print")
        self.assertIn("a second recording", self.verify(both[0], part="print", status=1))
        self.assertIn("the recording has no files", self.verify(*both, "--ignore=done", status=2))
        self.plant("(rank + 1)", "(2 - rank)")
        self.verify(*both, part="print", status=1)
        self.verify(both[0], "--ignore=after (.*) s", part="print", status=1)

    def test_rank_0_reads_the_input(self) -> None:
        self.put("input.txt", "17\n")
        self.verify("--input=input.txt", "--record=runs", part="read")
        self.assertEqual(self.get("runs/original-1/stdout.0"), "read 17\n")

    def test_other_builds_and_both_mpis(self) -> None:
        for mpi in ("mpich", "openmpi"):
            self.verify(f"--build=mpicc.{mpi} heat.c -o app", f"--mpirun=mpiexec.{mpi}")
        self.output_of("hpc-migrate", "src/heat.c", "-o", "one")
        self.output_of("hpc-migrate", "verify", "src/heat.c", "one", "-n", "2", "--", "heat")
        (self.folder / "src/Makefile").unlink()
        self.put("src/CMakeLists.txt", CMAKE)
        self.migrate("src", "-o", "out")
        self.verify()

    def test_a_bad_command_line_is_an_error(self) -> None:
        for words, complaint in [
            ("src out -- app", "usage"),
            ("src out -n 2", "usage"),
            ("src src -n 2 -- app", "not a tree that hpc-migrate wrote"),
            ("out out -n 2 -- app", "the same tree"),
            ("src out -n 2 -- /bin/true", "one that the tree builds"),
            ("src out -n 2 -- true", "no program named 'true'"),
            ("src out -n 2 --tolerance=nan -- app", "finite"),
            ("src out -n 2 --ignore=( -- app", "--ignore=("),
            ("src out -n 2 --record=src -- app", "new or empty"),
            ("src out -n 2 --against=absent -- app", "absent: no such"),
            ("src out -n 2 --wdir=.. -- app", "in the tree"),
        ]:
            result = run("hpc-migrate", "verify", *words.split(), status=2, folder=self.folder)
            self.assertIn(complaint, result.stderr)


if __name__ == "__main__":
    unittest.main()
