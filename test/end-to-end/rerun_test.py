"""A re-run parses only what a change can reach, and gives what a first run would."""

import shutil
import unittest

from commands import PROGRAM, ScratchTest, snapshot

# A call of this name is MPI's or the program's own, as `choice.h` decides.
CALLER = """#include <choice.h>
#if OWN
static int MPI_Barrier(int world) { return world; }
int wait(void) { return MPI_Barrier(0); }
#else
#include <mpi.h>
int wait(void) { return MPI_Barrier(MPI_COMM_WORLD); }
#endif
"""


class RerunTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.put("src/main.c", PROGRAM)
        self.put("src/wait.c", CALLER)
        self.put("outer/choice.h", "#define OWN 0\n")
        (self.folder / "first").mkdir()

    def rerun(self, *flags: str) -> str:
        """Returns the report, which must be that of a first run, as must the tree."""
        shutil.rmtree(self.folder / "fresh", ignore_errors=True)
        for output in ("out", "fresh"):
            self.migrate("src", "-o", output, "--", "-Ifirst", "-Iouter", *flags)
        self.assertEqual(snapshot(self.folder / "out"), snapshot(self.folder / "fresh"))
        self.assertEqual(self.get("out/hpcm-report.json"), self.get("fresh/hpcm-report.json"))
        return self.get("out/hpcm-report.json")

    def test_header_outside_the_tree(self) -> None:
        before = self.rerun()
        self.put("outer/choice.h", "#define OWN 1\n")
        self.assertNotEqual(self.rerun(), before)

    def test_new_header_that_hides_another(self) -> None:
        before = self.rerun()
        self.put("first/choice.h", "#define OWN 1\n")
        self.assertNotEqual(self.rerun(), before)

    def test_header_in_the_tree_and_flags(self) -> None:
        self.put("outer/choice.h", "#include <inner.h>\n")
        self.put("src/inner.h", "#define OWN WANTED\n")
        before = self.rerun("-Isrc", "-DWANTED=0")
        self.assertNotEqual(self.rerun("-Isrc", "-DWANTED=1"), before)
        self.put("src/inner.h", "#define OWN 0\n")
        self.assertEqual(self.rerun("-Isrc", "-DWANTED=1"), before)

    def test_other_outputs_keep_their_times(self) -> None:
        self.rerun()
        before = self.times("out/*.c")
        self.put("src/main.c", PROGRAM + "MPI_Comm spare;\n")
        self.rerun()
        after = self.times("out/*.c")
        self.assertEqual(after["wait.c"], before["wait.c"])
        self.assertGreater(after["main.c"], before["main.c"])

    def test_diagnostics_and_status_come_again(self) -> None:
        self.put("src/wait.c", "void wait(void) { MPI_Teleport(); }\n")
        first = self.migrate("src", "-o", "out", status=1)
        self.assertEqual(self.migrate("src", "-o", "out", status=1), first)

    def test_removed_output_and_removed_source(self) -> None:
        self.rerun()
        (self.folder / "out/main.c").unlink()
        self.rerun()
        (self.folder / "src/wait.c").unlink()
        self.assertNotIn("wait.c", self.rerun())


if __name__ == "__main__":
    unittest.main()
