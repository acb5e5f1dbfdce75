"""Migrated CUDA kernels on the cpu device, beside hand-written OpenMP."""

from collections.abc import Callable
from functools import partial

from harness import OURS, SOURCES, Contender, Measure, Workshop

# The kernels of each program in `kernels/`.
PROGRAMS = {
    "stream": ["copy", "mul", "add", "triad", "axpy", "dot"],
    "stencils": ["stencil", "jacobi"],
    "algebra": ["gemv", "gemm", "spmv", "cg"],
    "chemistry": ["docking", "hartree-fock"],
}
REDUCTIONS = {"dot"}
# Without the last two, which our wrapper also passes, no compiler vectorizes a square root.
OPENMP_FLAGS = ("-O3", "-march=native", "-fopenmp", "-fno-math-errno", "-fno-trapping-math")


def kernel(program: str, name: str, workshop: Workshop) -> Measure:
    folder = SOURCES / "kernels"
    ours = workshop.migrated(folder / f"{program}.cu", "hpcm-c++", "-O3")
    contenders = [Contender(OURS, [ours, name])]
    for compiler in ("g++", "clang++-22"):
        if twin := workshop.original(folder / f"{program}_openmp.cpp", compiler, *OPENMP_FLAGS):
            contenders.append(Contender(f"OpenMP, {compiler}", [twin, name]))
    target = 1.3 if name in REDUCTIONS else 1.1
    return Measure(name, "milliseconds", lambda seconds: seconds * 1e3, contenders, target)


MEASURES: dict[str, Callable[[Workshop], Measure]] = {
    name: partial(kernel, program, name) for program, names in PROGRAMS.items() for name in names
}
