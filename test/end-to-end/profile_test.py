"""`hpcm-run --profile`, on a job whose counts are known."""

import json
import signal
import tempfile
import unittest
from pathlib import Path
from typing import Any

from commands import ScratchTest, run

SOURCE = Path(__file__).with_name("profile") / "uneven.cu"
ACTIVITIES = ("compute", "waiting", "copies", "kernels")


def place(marker: str) -> str:
    lines = SOURCE.read_text().splitlines()
    (number,) = (at for at, line in enumerate(lines, 1) if line.endswith(f"// {marker}"))
    return f"uneven.cu:{number}"


class ProfileTest(ScratchTest):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        scratch = tempfile.TemporaryDirectory()
        cls.addClassCleanup(scratch.cleanup)
        cls.program = Path(scratch.name, "out", "app")
        run("hpc-migrate", SOURCE, "-o", cls.program.parent)
        run("hpcm-c++", SOURCE.name, "-o", "app", folder=cls.program.parent)

    def profile(self, *command: str | Path, ranks: int = 2, status: int = 0, **more: str) -> None:
        start = ["hpcm-run", "-n", str(ranks), "--profile", "p", *command]
        self.result = run(*start, status=status, folder=self.folder, settings=more)
        self.facts = json.loads(self.get("p/profile.json"))
        self.events = json.loads(self.get("p/timeline.json"))["traceEvents"]
        files = sorted(path.name for path in (self.folder / "p").iterdir())
        self.assertEqual(files, ["profile.html", "profile.json", "timeline.json"])

    def line(self, marker: str) -> Any:
        (line,) = (each for each in self.facts["lines"] if each["site"] == place(marker))
        return line

    def counts(self, marker: str) -> tuple[object, ...]:
        return tuple(self.line(marker)[key] for key in ("name", "activity", "calls", "bytes"))

    def test_each_line_has_its_calls_and_bytes(self) -> None:
        for strict in ("0", "1"):
            self.profile(self.program, "steps", HPCM_CPU_STRICT=strict)
            self.assertEqual(self.counts("allocation"), ("hpcmMalloc", "compute", 2, 1600))
            self.assertEqual(self.counts("copy"), ("hpcmMemcpy", "copies", 10, 8000))
            self.assertEqual(self.counts("kernel"), ("scale", "kernels", 10, 0))
            self.assertEqual(self.counts("send"), ("HPCM_Send", "waiting", 5, 2000))
            self.assertEqual(self.counts("receive"), ("HPCM_Irecv", "waiting", 5, 2000))
            self.assertEqual(
                self.facts["traffic"], [{"from": 1, "to": 0, "messages": 5, "bytes": 2000}]
            )
        self.assertEqual(self.result.stdout, "done\n")
        self.assertIn(f"{place('wait')} HPCM_Wait", self.result.stderr)

    def test_time_goes_to_the_rank_and_the_line_that_spent_it(self) -> None:
        self.profile(self.program, "steps")
        idle, busy = self.facts["ranks"]
        self.assertGreaterEqual(busy["compute"], 0.2)
        self.assertGreater(idle["waiting"], 0.1)
        self.assertGreater(self.line("wait")["seconds"], 0.1)
        work = [sum(rank[name] for name in ACTIVITIES) - rank["waiting"] for rank in (idle, busy)]
        self.assertAlmostEqual(self.facts["imbalance"], 2 * max(work) / sum(work) - 1, places=5)
        for name in ACTIVITIES[1:]:
            lines = sum(each["seconds"] for each in self.facts["lines"] if each["activity"] == name)
            self.assertAlmostEqual(lines, idle[name] + busy[name], places=6)
        self.assertLess(sum(busy[name] for name in ACTIVITIES), self.facts["seconds"])

    def test_the_timeline_nests_calls_in_nvtx_ranges(self) -> None:
        self.profile(self.program, "steps")

        def named(name: str) -> list[Any]:
            return [event for event in self.events if event["name"] == name]

        self.assertEqual([each["ph"] for each in named("whole <b>run</b>")], ["b", "e"] * 2)
        self.assertEqual([each["ph"] for each in named("last")], ["i"] * 2)
        self.assertEqual(len(named("scale")), 10)
        for kernel, step in zip(named("scale"), named("step"), strict=True):
            self.assertEqual(kernel["args"]["line"], place("kernel"))
            self.assertEqual(kernel["tid"], step["tid"])
            self.assertLess(step["ts"], kernel["ts"])
            self.assertLess(kernel["ts"] + kernel["dur"], step["ts"] + step["dur"])
        calls = {each["name"]: each["calls"] for each in self.facts["ranges"]}
        self.assertEqual(calls, {"whole <b>run</b>": 2, "step": 10, "last": 2})

    def test_a_long_run_keeps_every_count_and_its_long_events(self) -> None:
        self.profile(self.program, "many")
        self.assertEqual(self.line("many")["calls"], 800_000)
        self.assertEqual(sum(each["calls"] for each in self.facts["ranges"]), 800_000)
        self.assertLess(len(self.facts["ranges"]), 1100)
        self.assertLess(len(self.events), 270_000)
        self.assertIn(place("late"), [each.get("args", {}).get("line") for each in self.events])
        self.assertIn("leaves out", self.result.stderr)

    def test_threads_count_and_forked_children_do_not(self) -> None:
        self.profile(self.program, "threads", ranks=1)
        self.assertEqual(self.line("threads")["calls"], 40_000)

    def test_a_script_may_run_several_programs(self) -> None:
        self.profile("sh", "-c", f"{self.program} threads; {self.program} threads", ranks=1)
        self.assertEqual(self.line("threads")["calls"], 80_000)

    def test_a_job_that_loses_a_rank_shows_where_the_others_waited(self) -> None:
        self.profile(self.program, "lose", status=128 + signal.SIGKILL)
        self.assertEqual([rank["state"] for rank in self.facts["ranks"]], ["cut-short"] * 2)
        self.assertTrue(0.1 < self.line("stuck")["seconds"] < self.facts["seconds"])

    def test_a_program_without_our_runtime_is_named_as_such(self) -> None:
        self.profile("true")
        self.assertIn("2 of 2 ranks recorded nothing", self.result.stderr)

    def test_energy_comes_from_either_vendor(self) -> None:
        mock = SOURCE.with_name("counters.c")
        for library in ("libnvidia-ml.so.1", "librocm_smi64.so.1"):
            run("cc", "-shared", "-fPIC", mock, "-o", self.folder / library)
        self.profile("true", LD_LIBRARY_PATH=str(self.folder))
        self.assertEqual(
            self.facts["energy"],
            [{"gpu": "NVIDIA GPU 0 (Mock)", "joules": 2.5}, {"gpu": "AMD GPU 0", "joules": 8.0}],
        )

    def test_a_folder_that_cannot_be_made_stops_the_job_before_it_starts(self) -> None:
        self.put("taken", "mine")
        text = self.output_of("hpcm-run", "-n1", "--profile=taken", "touch", "ran", status=1)
        self.assertIn("cannot write the profile to 'taken'", text)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["taken"])
        self.assertIn("needs a folder", self.output_of("hpcm-run", "--profile=", "true", status=2))


if __name__ == "__main__":
    unittest.main()
