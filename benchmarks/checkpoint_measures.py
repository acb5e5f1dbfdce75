"""What checkpoints cost a loop while none is due, and how long a save takes."""

from collections.abc import Callable
from functools import partial

import link_launchers
from harness import SOURCES, Contender, Measure, Workshop, execute
from optimize_measures import Referee, Run, link_of, migrated


def between(run: Run, is_slow: bool, workshop: Workshop) -> Measure | None:
    link, launcher = link_of(workshop) if is_slow else None, workshop.tools / "hpcm-run"
    if is_slow and not link:
        return None
    plain = link_launchers.ours(link, launcher, 2) if link else [str(launcher), "-n", "2"]
    options = ["--checkpoint-dir", str(workshop.folder / "saved"), "--checkpoint-every", "3600"]
    after = plain.index(str(launcher)) + 1
    saving = [*plain[:after], *options, *plain[after:]]
    contenders = [
        Contender(name, [*start, migrated(workshop, run.program, *flags), *run.arguments()])
        for name, start, flags in [
            ("with checkpoints", saving, ["--checkpoint"]),
            ("without", plain, []),
        ]
    ]
    referee = Referee(run, link)
    for contender in contenders:
        referee.watch(contender)
    title = f"{run.program} {' '.join(run.arguments())}, {'slow link' if link else 'shared memory'}"
    return Measure(title, "seconds", float, contenders, 1.01)


def save(workshop: Workshop) -> Measure:
    tree, program = workshop.folder / "save-migrated", str(workshop.folder / "save")
    execute([workshop.tools / "hpc-migrate", SOURCES / "checkpoint", "-o", tree, "--checkpoint"])
    execute(
        [workshop.tools / "hpcm-cc", "-O2", tree / "save.c", "-o", program],
        {"HPCM_DEVICE": "cpu", "HPCM_COMM": "ucx"},
    )
    start = [str(workshop.tools / "hpcm-run"), "-n", "1"]
    options = ["--checkpoint-dir", str(workshop.folder / "saved"), "--checkpoint-every", "2"]
    contenders = [
        Contender("a checkpoint", [*start, *options, program], time_limit=120),
        Contender("write and fsync", [*start, program, f"{program}.bytes"], time_limit=120),
    ]
    return Measure("Saving 1 GiB", "seconds", float, contenders, 1.3)


MEASURES: dict[str, Callable[[Workshop], Measure | None]] = {
    "between-slow": partial(between, Run("krylov", 300, 200), True),
    "between-short": partial(between, Run("krylov", 200_000, 200), False),
    "between-long": partial(between, Run("heat2d", 1000, 1000), False),
    "save": save,
}
