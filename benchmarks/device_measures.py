"""Device buffers in messages, on the cpu device in strict mode with its protection off."""

from collections.abc import Callable
from functools import partial

from harness import SOURCES, Contender, Measure, Workshop

STRICT = {"HPCM_CPU_STRICT": "unprotected"}


def exchanges(workshop: Workshop, *arguments: str) -> list[str]:
    program = workshop.migrated(SOURCES / "device_buffers" / "exchanges.cu", "hpcm-c++", "-O2")
    return [str(workshop.tools / "hpcm-run"), "-n", "2", program, *arguments]


def against_hand(pattern: str, path: str, workshop: Workshop) -> Measure:
    contenders = [
        Contender(way, exchanges(workshop, pattern, way), STRICT | {"HPCM_DEVICE_PATH": path})
        for way in ("direct", "by-hand")
    ]
    title = f"16 MiB between devices: {pattern}, path {path}"
    return Measure(title, "milliseconds", lambda seconds: seconds * 1e3, contenders, 1.0)


def staging_memory(workshop: Workshop) -> Measure:
    command = exchanges(workshop, "contiguous", "direct", str(1 << 30))
    contenders = [
        Contender(path, command, STRICT | {"HPCM_DEVICE_PATH": path}, time_pattern=r"^growth (\S+)")
        for path in ("staged", "shared")
    ]
    return Measure(
        "Growth of a rank in a 1 GiB exchange; at most 32", "MiB", float, contenders, None
    )


def telling_apart(workshop: Workshop) -> Measure:
    """The same program with host buffers, with a device to ask about them and without."""
    source = SOURCES / "messaging" / "patterns.c"
    program = workshop.migrated(source, "hpcm-cc", "-O2")
    library = workshop.tools.parent / "lib" / "libhpcm_cpu.so"
    command = [str(workshop.tools / "hpcm-run"), "-n", "2", "-x", f"LD_PRELOAD={library}"]
    contenders = [
        Contender(name, [*command, program, "ping-pong", "8"], settings)
        for name, settings in (("with device memory", STRICT), ("without", {}))
    ]
    return Measure(
        "8-byte latency", "microseconds", lambda seconds: seconds * 1e6, contenders, 1.03
    )


MEASURES: dict[str, Callable[[Workshop], Measure]] = {
    **{
        f"device-{path}": partial(against_hand, "contiguous", path)
        for path in ("staged", "shared", "ipc")
    },
    "staging-memory": staging_memory,
    "telling-apart": telling_apart,
}
