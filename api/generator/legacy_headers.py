"""The `mpi.h`, `cuda_runtime.h`... that legacy code is parsed against.

Each includes the runtime's own header and defines the legacy names as macros for ours. So code that
parses here also compiles after migration, and the AST holds one spelling of every name.
"""

from .table import Family, Table, Unsupported

_DECLARATIONS = {
    "function": "HPCM_ANY_LINKAGE int {}(HPCM_ANY_ARGUMENTS);",
    "removed": "HPCM_ANY_LINKAGE int {}(HPCM_ANY_ARGUMENTS);",
    "type": "typedef int {};",
    "constant": "enum {{ {} }};",
}
# In C, a program's own definition may follow a static declaration with either linkage.
_ANY_ARGUMENTS = """\
#undef HPCM_ANY_ARGUMENTS
#undef HPCM_ANY_LINKAGE
#ifdef __cplusplus
#define HPCM_ANY_ARGUMENTS ...
#define HPCM_ANY_LINKAGE
#else
#define HPCM_ANY_ARGUMENTS
#define HPCM_ANY_LINKAGE static
#endif"""
_CXX_BINDINGS = """\
#if defined(HPCM_LEGACY_CXX_BINDINGS) && defined(__cplusplus) && !defined(HPCM_LEGACY_NAMESPACE)
#define HPCM_LEGACY_NAMESPACE
#include <hpcm/mpi-cxx.h>
namespace MPI = HPCM;
/* So that MPI::SEEK_SET parses. It is migrated to the C constant. */
#undef SEEK_SET
#undef SEEK_CUR
#undef SEEK_END
enum { SEEK_SET, SEEK_CUR, SEEK_END };
namespace HPCM { using ::SEEK_SET; using ::SEEK_CUR; using ::SEEK_END; }
#endif
"""
# A library is read as it will be compiled: with no sign of nvcc.
_LIBRARY = """\
#include <cuda_runtime.h>
#pragma push_macro("__CUDACC__")
#pragma push_macro("__NVCC__")
#undef __CUDACC__
#undef __NVCC__
#include_next <{}>
#pragma pop_macro("__CUDACC__")
#pragma pop_macro("__NVCC__")
"""


def generate(table: Table) -> dict[str, str]:
    files = {}
    for family in table.families:
        names = f"hpcm-legacy/{family.name}.h"
        files[names] = _names(table, family)
        if family.api != family.name:
            files[f"hpcm-legacy/{family.api}.h"] += f"#include <{names}>\n"
        for header in family.of_kind("header"):
            files[header.name] = f"#include <{header.value}>\n#include <{names}>\n"
        for header in family.of_kind("library"):
            files[header.name] = _LIBRARY.format(header.name)
        # Empty, so that the parse is the same whether or not the library is installed.
        for library in family.unsupported:
            if library.kind == "header" and family.name != "mpi" and library.name[-1] != "/":
                files[library.name] = ""
    files["mpi.h"] += _CXX_BINDINGS
    for name in ("mpi++.h", "mpicxx.h"):
        files[name] += "#include <mpi.h>\n"
    return files


def _names(table: Table, family: Family) -> str:
    lines = [f"/* Generated from api/{family.name}.txt. */", "#pragma once", _ANY_ARGUMENTS]
    for row in family.rows:
        replacement = table.replacements.get(row.name)
        if replacement is None:
            continue
        definition = f"#define {row.name} {replacement}"
        # A compiler's own macro, such as __CUDACC__, exists only where its replacement does.
        if replacement.startswith("__"):
            definition = f"#ifdef {replacement}\n{definition}\n#endif"
        lines.append(definition)
    lines += [_declaration(row) for row in family.unsupported if row.kind != "header"]
    return "\n".join(lines) + "\n"


def _declaration(row: Unsupported) -> str:
    """Just enough to parse a use. Not a macro, so that `#ifdef` answers as after migration."""
    return _DECLARATIONS[row.kind].format(row.name)
