"""The headers of CUDA libraries that keep their names: `hpcm/libraries/NAME`.

That folder is searched on every device but `cuda`, which has the vendor's own.
"""

from .table import Row, Table

_MISSING = (
    "{0} is not installed: install the package {1}, or name the folder of its headers in "
    "CPLUS_INCLUDE_PATH [missing-library]"
)


def generate(table: Table) -> dict[str, str]:
    return {
        f"hpcm/libraries/{row.name}": f"/* Generated from api/{family.name}.txt. */\n{_header(row)}"
        for family in table.families
        for row in family.of_kind("library")
    }


def _header(row: Row) -> str:
    ours = f"#include <{row.value}>\n"
    if "package" not in row.options:
        return ours
    message = _MISSING.format(row.name.partition("/")[0].title(), row.options["package"])
    # The first include of a missing library must stop the compiler, or hundreds of errors follow.
    return (
        f"#if __has_include_next(<{row.options['probe']}>)\n{ours}"
        f'#else\n#error "{message}"\n#endif\n'
        f"#include_next <{row.name}>\n"
    )
