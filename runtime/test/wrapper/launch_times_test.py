"""Profiles launches on the cuda and hip devices, with a mock in place of the vendor's runtime."""

import itertools
import json
import os
import sys
import unittest

from workspace import HERE, PREFIX, Workspace

SKIPPED = 77
SOURCE = HERE / "timed_launches.cu"
# For each kernel: its launches, those not timed, and the microseconds of the rest.
EXPECTED = {
    "spin<Short>": (5, 0, 10_000),
    "spin<Long>": (5, 0, 100_000),
    "hpcmLaunchKernel": (1, 0, 7),
    "spin<Failed>": (1, 0, 0),
    "spin<AfterError>": (2, 0, 200),
    "spin<BesideCapture>": (1, 1, 0),
    "spin<Flood>": (10_000, 10_000 - 2 * 4096, 2 * 4096),
    "spin<Streams>": (200, 200 - 2 * 64, 2 * 64),
    "spin<Reset>": (1, 1, 0),
    "spin<Last>": (1, 0, 30),
}


class LaunchTimes(Workspace):
    def check(self, device: str, *flags: str) -> None:
        self.device = device
        self.assertEqual(self.start(f"hpcm-c++ '{SOURCE}' -o app {' '.join(flags)}"), "")
        self.start(f"c++ -shared -fPIC -D{device.upper()} '{HERE}/mock_gpu.cpp' -o mock.so")
        program = "env LD_PRELOAD=./mock.so ./app"
        self.assertEqual(self.start(program), "done\n")
        printed = self.start(f"'{PREFIX}/bin/hpcm-run' -n 2 --profile prof {program}")
        self.assertTrue(printed.startswith("done\ndone\n"), printed)

        profile = json.loads(self.read("prof/profile.json"))
        launches = {launch["name"]: launch for launch in profile["launches"]}
        self.assertEqual(launches.keys(), EXPECTED.keys())
        lines = SOURCE.read_text().splitlines()
        for name, (calls, untimed, microseconds) in EXPECTED.items():
            launch = launches[name]
            self.assertEqual((launch["calls"], launch["untimedCalls"]), (2 * calls, 2 * untimed))
            self.assertAlmostEqual(launch["seconds"] * 1e6, 2 * microseconds, delta=1, msg=name)
            self.assertIn(name, lines[int(launch["site"].rpartition(":")[2]) - 1])
        total = sum(microseconds for _, _, microseconds in EXPECTED.values())
        self.assertAlmostEqual(profile["ranks"][0]["deviceSeconds"] * 1e6, total, delta=1)

        self.assertRegex(printed, r"timed on the GPU\n +200 ms .* 10 .*\.cu:\d+ spin<Long>\n")
        self.assertIn(f"lacks {2 * sum(row[1] for row in EXPECTED.values())} launches", printed)
        page = self.read("prof/profile.html")
        self.assertRegex(page, "id=launches.*\n.*<code>spin&[^;]+;Long&[^;]+;</code>")
        self.check_timeline()

    def check_timeline(self) -> None:
        events = json.loads(self.read("prof/timeline.json"))["traceEvents"]
        tracks = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
        for name, track in [("spin<Short>", "GPU stream 1"), ("spin<Long>", "GPU stream 2")]:
            slices = [event for event in events if event["name"] == name][:5]
            self.assertEqual([tracks[each["tid"]] for each in slices], [track] * 5)
            for one, other in itertools.pairwise(slices):
                self.assertAlmostEqual(one["dur"], EXPECTED[name][2] / 5, delta=0.01)
                self.assertLessEqual(one["ts"] + one["dur"], other["ts"] + 0.001)

    @unittest.skipUnless(os.environ["TEST_NVCC"], "there is no nvcc")
    def test_cuda(self) -> None:
        self.check("cuda", "-Xcompiler -Wall")

    @unittest.skipUnless(os.environ["TEST_HIPCC"], "there is no hipcc")
    def test_hip(self) -> None:
        self.check("hip", "-Wall")


if __name__ == "__main__":
    if not os.environ["TEST_NVCC"] and not os.environ["TEST_HIPCC"]:
        sys.exit(SKIPPED)
    unittest.main()
