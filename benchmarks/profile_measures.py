"""What a profile costs Gray-Scott, and what its hooks cost when there is none."""

import re
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from harness import SOURCES, Contender, Measure, Workshop, execute

CASE = SOURCES.parent / "test/end-to-end/cases/hybrid/gray-scott"
# The case itself runs for a few milliseconds, most of them in starting up.
SIZE = {"NX": 64, "NY": 64, "NZ": 64, "STEPS": 500}


def gray_scott(workshop: Workshop) -> Path:
    source, tree = workshop.folder / "gray-scott", workshop.folder / "gray-scott-migrated"
    if not tree.exists():
        shutil.copytree(CASE, source)
        model = (source / "model.h").read_text()
        for name, value in SIZE.items():
            model = re.sub(rf"\b{name} = \d+", f"{name} = {value}", model)
        (source / "model.h").write_text(model)
        # Each rank also solves the whole grid on the host, as a check. That takes most of the time
        # and makes no calls, so it would hide the cost.
        main = (source / "main.cpp").read_text()
        (source / "main.cpp").write_text(main.replace("serialStep(hostU, hostV);", ""))
        execute([workshop.tools / "hpc-migrate", source, "-o", tree])
        settings = {"PATH": f"{workshop.tools}:/usr/bin:/bin", "HPCM_DEVICE": "cpu"}
        execute(["make", "-C", tree], settings | {"HPCM_COMM": "ucx"})
    return tree / "app"


def launch(workshop: Workshop, *words: str | Path) -> list[str]:
    return [str(word) for word in (workshop.tools / "hpcm-run", "-n", "2", *words)]


def profile_on(workshop: Workshop) -> Measure:
    program = gray_scott(workshop)
    with_profile = launch(workshop, "--profile", workshop.folder / "profile", program)
    contenders = [
        Contender("with --profile", with_profile, whole=True),
        Contender("without", launch(workshop, program), whole=True),
    ]
    return Measure("Gray-Scott, launch to exit", "seconds", float, contenders, 1.05)


def libraries(workshop: Workshop, has_hooks: bool) -> dict[str, str]:
    """The two builds of the runtime differ in the hooks alone."""
    build = workshop.folder / f"runtime-{'with' if has_hooks else 'without'}-hooks"
    if not build.exists():
        settings = ["-DHPCM_TESTS=OFF", "-DHPCM_CUDA=OFF", "-DHPCM_HIP=OFF"]
        settings += [] if has_hooks else ["-DCMAKE_CXX_FLAGS=-DHPCM_WITHOUT_PROFILE"]
        execute(["cmake", "-S", SOURCES.parent / "runtime", "-B", build, "-G", "Ninja", *settings])
        execute(["ninja", "-C", build, "hpcm_ucx", "hpcm_cpu"], seconds=1200)
    return {"LD_LIBRARY_PATH": str(build / "lib")}


def profile_off(workshop: Workshop) -> Measure:
    start = partial(Contender, command=launch(workshop, gray_scott(workshop)), whole=True)
    contenders = [
        start("with the hooks", environment=libraries(workshop, True)),
        start("built without them", environment=libraries(workshop, False)),
    ]
    return Measure("Gray-Scott with no profile", "seconds", float, contenders, 1.01)


MEASURES: dict[str, Callable[[Workshop], Measure]] = {
    "profile-on": profile_on,
    "profile-off": profile_off,
}
