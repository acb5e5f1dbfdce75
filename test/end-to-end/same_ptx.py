"""Checks that migration keeps the GPU code of the benchmark kernels and of inline PTX."""

import difflib
import re
import shutil
import sys
import tempfile
from pathlib import Path

from commands import run

SKIPPED = 77
FLAGS = ("-O3", "-std=c++17", "--extended-lambda", "-ptx")
# A function of hpcm/device/ptx.h for each way that one is made.
INLINE_PTX = r"""
__global__ void use(unsigned *out, const float *in, float *copy) {
  unsigned lane, field;
  float value;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  asm("bfe.u32 %0, %1, %2, %3;" : "=r"(field) : "r"(*out), "r"(lane), "r"(4));
  asm("ld.global.cs.f32 %0, [%1];" : "=f"(value) : "l"(in));
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(value) : "f"(value));
  asm volatile("st.global.cg.f32 [%0], %1;" ::"l"(copy), "f"(value) : "memory");
  *out = field;
}
"""


def normalised(ptx: Path) -> list[str]:
    """Without comments, and the hashes of the file's path in the names of its private symbols."""
    text = re.sub(r"//.*", "", ptx.read_text())
    text = re.sub(r"(_INTERNAL_|_GLOBAL__N__)[0-9a-f]{8}(\w+?_cu_)[0-9a-f]{8}", r"\1\2", text)
    return [line.strip() for line in text.splitlines() if line.strip()]


def compare(original: Path, scratch: Path) -> None:
    migrated = scratch / f"{original.name}-migrated"
    run("hpc-migrate", original, "-o", migrated, "--for=cuda")
    sources = sorted(original.glob("*.cu"))
    assert sources, f"{original} has no kernels"
    for source in sources:
        before, after = scratch / "before.ptx", scratch / "after.ptx"
        run("nvcc", *FLAGS, source, "-o", before)
        run("hpcm-c++", *FLAGS, migrated / source.name, "-o", after, device="cuda")
        assert ".entry" in before.read_text(), f"{source.name} has no kernel"
        changes = list(difflib.unified_diff(normalised(before), normalised(after), lineterm=""))
        assert not changes, "\n".join([f"the PTX of {source.name} changed:", *changes[:60]])


def main() -> int:
    if not shutil.which("nvcc"):
        print("skipped: there is no nvcc")
        return SKIPPED
    with tempfile.TemporaryDirectory() as scratch:
        inline = Path(scratch, "inline")
        inline.mkdir()
        (inline / "use.cu").write_text(INLINE_PTX)
        compare(inline, Path(scratch))
        compare(Path(sys.argv[1], "benchmarks/kernels"), Path(scratch))
    return 0


if __name__ == "__main__":
    sys.exit(main())
