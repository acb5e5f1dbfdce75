"""The report and the profile, as headless Chromium reads them."""

import json
import unittest
from html.parser import HTMLParser

from commands import ScratchTest, run

NAME = "<script>.cu"
MARKUP = "</pre><img src=x onerror=alert(1)>&lt;"
PROGRAM = f"""#include <mpi.h>
#include <nvToolsExt.h>
template <int n> __global__ void clear(float *data) {{ data[threadIdx.x % n] = 0; }}
int main(int argc, char **argv) {{
  float *data;
  long wide = 0;
  MPI_Init(&argc, &argv);
  nvtxRangePushA("{MARKUP}\\xff\\n");
  cudaMalloc(&data, 64);
  clear<4><<<1, 4>>>(data);
  MPI_Bcast(&wide, 1, MPI_INT, 0, MPI_COMM_WORLD); // {MARKUP}
  nvtxRangePop();
  return MPI_Finalize();
}}
"""
# The browser gets no way to any other host.
BROWSER = [
    *("chromium", "--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"),
    *("--disable-background-networking", "--disable-component-update", "--no-first-run"),
    *("--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"),
]


class Page(HTMLParser):
    def __init__(self, markup: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.attributes: set[str] = set()
        self.text = ""
        self.headings: list[str] = []
        self.feed(markup)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}

    def handle_data(self, data: str) -> None:
        self.text += data
        if self.tags[-1:] == ["h2"] and data.strip() and len(self.headings) < self.tags.count("h2"):
            self.headings.append(data)


class PagesTest(ScratchTest):
    def setUp(self) -> None:
        super().setUp()
        self.put(f"src/{NAME}", PROGRAM)

    def open(self, path: str) -> Page:
        """Checks too that the page runs nothing and needs no other file."""
        own = {"HOME": str(self.folder), "XDG_CONFIG_HOME": str(self.folder)}
        url = (self.folder / path).as_uri()
        page = Page(run(*BROWSER, "--dump-dom", url, settings=own, seconds=120).stdout)
        self.assertFalse({"script", "img", "link", "iframe"} & set(page.tags))
        self.assertFalse({"src", "href", "onerror"} & page.attributes)
        return page

    def test_the_report_has_the_facts_of_the_json_as_text(self) -> None:
        self.put("src/spawn.c", "#include <mpi.h>\nint port(char *p) { return MPI_Close_port(p); }")
        self.migrate("src", "-o", "out", status=1)
        page = self.open("out/hpcm-report.html")
        report = json.loads(self.get("out/hpcm-report.json"))
        self.assertEqual(
            page.headings,
            ["Back ends", "What is left to do", "Findings", "Optimizations"]
            + ["Kernels on a CPU", "Files"],
        )
        self.assertEqual((report["ready"]["ucx"], report["ready"]["mpi"]), (False, True))
        self.assertRegex(page.text, r"ucxNot ready(.|\n)*mpiReady")
        self.assertIn(f"{NAME}:11 type-mismatch", page.text)
        self.assertIn("clear<4>", page.text)
        for diagnostic in report["diagnostics"]:
            self.assertIn(diagnostic["message"], page.text)
        for line in report["files"][0]["diff"].splitlines():
            self.assertIn(line, page.text)
        self.assertIn(f"HPCM_INT, 0, HPCM_COMM_WORLD); // {MARKUP}", page.text)

    def test_the_profile_shows_lines_ranges_and_traffic_as_text(self) -> None:
        self.migrate("src", "-o", "out")
        run("hpcm-c++", NAME, "-o", "app", folder=self.folder / "out")
        self.output_of("hpcm-run", "-n", "2", "--profile", "p", "out/app", MARKUP)
        page = self.open("p/profile.html")
        for text in (f"out/app {MARKUP}", f"{NAME}:10clear<4>", f"{MARKUP}\ufffd"):
            self.assertIn(text, page.text)
        self.assertIn("rank 0 → rank 1: 4 B in 1 message", page.text)
        (named,) = json.loads(self.get("p/profile.json"))["ranges"]
        self.assertEqual(named["name"], f"{MARKUP}\ufffd\n")


if __name__ == "__main__":
    unittest.main()
