"""Headers that let code which is not migrated compile: a build's probes and its generated files.

There is a folder for MPI and one for CUDA, since a back end may bring the real headers of either.
"""

from .table import Family, Table


def generate(table: Table) -> dict[str, str]:
    files: dict[str, str] = {}
    for family in table.families:
        folder = "mpi" if family.name == "mpi" else "cuda"
        names = f"{folder}/hpcm-{family.api}-names.h"
        files[names] = files.get(names, "") + _macros(table, family)
        for header in family.of_kind("header"):
            files[f"{folder}/{header.name}"] = (
                f"#include <{header.value}>\n#include <hpcm-{family.api}-names.h>\n"
            )
        # A probe of a library declares the function itself, and undefines any macro of its name.
        symbols = f"{folder}/hpcm-{folder}-symbols.h"
        files[symbols] = files.get(symbols, "") + "".join(
            f"#pragma redefine_extname {row.name} {table.replacements[row.name]}\n"
            for row in family.of_kind("function")
        )
    return files


def _macros(table: Table, family: Family) -> str:
    pairs = ((row.name, table.replacements.get(row.name, "__")) for row in family.rows)
    return "".join(f"#define {old} {new}\n" for old, new in pairs if not new.startswith("__"))
