"""The manual's support table: `support.md`."""

import textwrap
from itertools import groupby

from .table import Family, Table

_TITLES = {"mpi": "MPI", "cuda": "CUDA runtime", "kernel": "Device functions", "nvtx": "NVTX"}
_TITLES |= {
    "cuda_array": "CUDA arrays and textures",
    "cuda_graph": "CUDA graphs",
    "cuda_tuning": "CUDA pools and tuning",
    "nvml": "NVML",
}
_SECTIONS = {
    "Headers": ("header", "library"),
    "Functions": ("function", "intrinsic"),
    "Types and other names": ("type", "enum", "name", "alias"),
    "Constants": ("constant", "value"),
}
_INTRODUCTION = """\
# Supported names

Generated from [the API table](../api/README.md): run `python3 -m generator support ../docs` in
`api/`. A supported name is migrated, and works on the `cpu` and `ucx` back ends. Any other gets a
[diagnostic](diagnostics.md), with the advice given here. The C library's math functions work in
kernels too."""


def generate(table: Table) -> dict[str, str]:
    blocks = [_INTRODUCTION]
    for family in sorted(table.families, key=lambda family: family.name != "mpi"):
        blocks += [f"## {_TITLES.get(family.name, family.name.capitalize())}", *_family(family)]
    return {"support.md": "\n\n".join(blocks) + "\n"}


def _family(family: Family) -> list[str]:
    blocks = []
    if prefixes := family.of_kind("prefix"):
        blocks.append(", ".join(f"`{row.name}` becomes `{row.value}`" for row in prefixes) + ".")
    for title, kinds in _SECTIONS.items():
        if rows := family.of_kind(*kinds):
            blocks += [f"### {title}", _names([row.name for row in rows])]
    if family.unsupported:
        blocks.append("### Not supported")
        for advice, group in groupby(family.unsupported, key=lambda row: row.advice):
            names = _names([row.name for row in group])
            summary = f"<details><summary>{advice[0].upper()}{advice[1:]}.</summary>"
            blocks.append(f"{summary}\n\n{names}\n\n</details>")
    return blocks


def _names(names: list[str]) -> str:
    text = ", ".join(f"`{name}`" for name in sorted(names))
    return textwrap.fill(text, 100, break_long_words=False, break_on_hyphens=False)
