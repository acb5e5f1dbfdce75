"""Programs that are migrated with --checkpoint, preempted again and again, and resumed."""

import os
import shutil
import subprocess
import unittest
from pathlib import Path

from commands import ScratchTest, run, snapshot

PROGRAMS = Path(__file__).with_name("checkpoint")
PREEMPTED = 75
LAUNCH = ("hpcm-run", "-n", "2", "--checkpoint-dir", "../saved", "../app")


class CheckpointTest(ScratchTest):
    def build(self, name: str, *flags: str, options: tuple[str, ...] = ()) -> None:
        shutil.copytree(PROGRAMS / name, self.folder / "source" / name, dirs_exist_ok=True)
        shutil.copy(PROGRAMS / "preempt.h", self.folder / "source")
        self.migrate("source", "-o", "tree", "--checkpoint", *options, "--", "-fopenmp")
        self.compile("-O2", *flags)

    def compile(self, *flags: str) -> None:
        sources = sorted(self.folder.glob("tree/*/*.c*"))
        wrapper = "hpcm-cc" if sources[0].suffix == ".c" else "hpcm-c++"
        self.output_of(wrapper, "-fopenmp", *flags, *sources, "-o", "app")
        for folder in ("plain", "job"):
            (self.folder / folder).mkdir(exist_ok=True)

    def preempt(self, **settings: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            LAUNCH,
            cwd=self.folder / "job",
            env=os.environ | {"PREEMPT_EVERY": "9"} | settings,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=60,
            check=False,
        )

    def finish(self, printed: str = "", **settings: str) -> None:
        """It must end as an uninterrupted run does."""
        wanted = run("hpcm-run", "-n", "2", "../app", folder=self.folder / "plain").stdout
        results = [self.preempt(**settings)]
        while results[-1].returncode == PREEMPTED and len(results) < 20:
            self.assertNotIn("warning", results[-1].stderr)
            results.append(self.preempt(**settings))
        errors = "".join(result.stderr for result in results)
        self.assertEqual(results[-1].returncode, 0, errors)
        self.assertNotIn("warning", errors)
        self.assertIn("resumes from the checkpoint", errors)
        self.assertEqual(printed + "".join(result.stdout for result in results), wanted)
        self.assertEqual(snapshot(self.folder / "job"), snapshot(self.folder / "plain"))

    def test_classes_containers_and_statics_resume_in_another_build(self) -> None:
        self.build("objects", "-O0")
        printed = self.preempt().stdout + self.preempt().stdout
        self.compile("-O2")
        self.finish(printed)

    def test_old_c(self) -> None:
        self.build("legacy", "-fdata-sections", "-Wl,--gc-sections,-z,start-stop-gc", "-no-pie")
        self.finish()

    def test_old_addresses_in_unwritten_memory_are_no_pointers(self) -> None:
        self.build("unwritten")
        self.finish()

    def test_a_loop_in_a_lambda(self) -> None:
        self.build("lambda")
        self.finish()

    def test_it_goes_with_optimize(self) -> None:
        self.build("legacy", options=("--optimize",))
        self.finish()

    def test_a_team_of_threads(self) -> None:
        self.build("team")
        self.finish(OMP_WAIT_POLICY="passive")

    def test_device_memory_resumes_in_another_mode(self) -> None:
        self.build("device")
        printed = self.preempt(HPCM_CPU_STRICT="1").stdout + self.preempt().stdout
        self.finish(printed, HPCM_CPU_STRICT="1")

    @unittest.skipUnless(shutil.which("nvcc") and shutil.which("hipcc"), "a compiler is missing")
    def test_device_code_builds_for_gpus(self) -> None:
        self.build("device")
        for device in ("cuda", "hip"):
            run("hpcm-c++", "tree/device/main.cu", "-o", device, folder=self.folder, device=device)
            self.assertIn(b"hpcm_checkpoint_next", (self.folder / device).read_bytes())

    def test_a_stored_tree_resumes_its_stored_checkpoint(self) -> None:
        shutil.copytree(PROGRAMS / "sample-1", self.folder, dirs_exist_ok=True)
        self.output_of("hpcm-c++", "main.cpp", "-o", "app")
        wanted = self.output_of("hpcm-run", "-n", "2", "./app")
        result = run(
            "hpcm-run", "-n", "2", "--checkpoint-dir", "saved", "./app", folder=self.folder
        )
        self.assertIn("resuming from the checkpoint of iteration", result.stderr)
        self.assertEqual(result.stdout, wanted)

    def test_what_is_left_to_the_set_up_is_checked(self) -> None:
        self.build("settings")
        self.put("plain/input", "1 0.5")
        self.put("job/input", "1 0.5")
        self.assertEqual(self.preempt().returncode, PREEMPTED)
        saved = snapshot(self.folder / "saved")
        # Each rank has three arrays of 4 MiB: one constant, one dead, and one that changes in part.
        self.assertLess(sum(map(len, saved.values())), 200_000)
        for text, name in (("2 0.5", "'table'"), ("1 0.6", "'rate'")):
            self.put("job/input", text)
            refused = self.preempt()
            self.assertEqual(refused.returncode, 1)
            self.assertIn(f"the set-up has given {name} (settings/main.c:", refused.stderr)
        self.put("job/input", "1 0.5")
        self.finish()

    def test_an_unsure_pointer_fails_the_save_and_not_the_job(self) -> None:
        self.build("unsure")
        result = self.preempt()
        self.assertRegex(result.stderr, r"'either' \(unsure/main.c:\d+\) leads to a union")
        self.assertNotIn("resumes from the checkpoint", result.stderr)
        whole = run(
            *LAUNCH[:-1], "--checkpoint-every", "0.01", "../app", folder=self.folder / "job"
        )
        self.assertEqual(whole.stdout, "1770\n")


if __name__ == "__main__":
    unittest.main()
