"""Tries scripts/test-gpu with the cpu device in a GPU's place."""

import sys
import tempfile
import unittest
from pathlib import Path

from commands import run
from on_gpu import SKIPPED, compare_times, present_gpu

ROOT, RUNTIME = map(Path, sys.argv[1:3])
SCRIPT = ROOT / "scripts/test-gpu"


class GpuScript(unittest.TestCase):
    def test_a_prepared_folder_runs_and_reports_a_wrong_answer(self) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch, "prepared")
            run(SCRIPT, "--prepare", folder, "--only", "cuda/(inline-ptx|lockstep)")
            (folder / "migrated/test/end-to-end/cases/cuda/lockstep/expected.1.txt").write_text("")
            options = ["--device", "cpu", "--runtime", str(RUNTIME), "--only", "cuda/"]
            printed = run(folder / "scripts/test-gpu", *options, status=1).stdout
        self.assertIn("passed  cuda/inline-ptx", printed)
        self.assertIn("FAILED  cuda/lockstep", printed)
        self.assertIn("1 of 2 passed on cpu", printed)

    def test_a_missing_gpu_skips_every_test(self) -> None:
        missing = "hip" if present_gpu() == "cuda" else "cuda"
        printed = run(SCRIPT, "--device", missing, status=SKIPPED).stdout
        self.assertIn("skipped cuda/warps", printed)
        self.assertNotIn("passed", printed)

    def test_the_best_times_are_held_to_the_target(self) -> None:
        printed = "copy\nseconds {}\ndot\nseconds {}\n".format
        native = [printed(2, 4), printed(1, 5)]
        self.assertIn("copy 1.005, dot 1.000", compare_times(native, [printed(1.005, 4)]))
        with self.assertRaisesRegex(AssertionError, "dot 1.020"):
            compare_times(native, [printed(1, 4.08)])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
