"""The runtime's public declarations: `hpcm/generated/FAMILY_{types,functions,native,system}.h`."""

from dataclasses import replace

from .table import Family, Row, Table

# The options that give a function a second form for optimized code, and the suffix of each.
_VARIANTS = {"deferrable": "_deferred", "hoistable": "_hoisted", "unstageable": "_unstaged"}


def generate(table: Table) -> dict[str, str]:
    files = {}
    for family in table.families:
        stem = f"hpcm/generated/{family.name}"
        files[f"{stem}_types.h"] = _header(table, family, _types(family))
        files[f"{stem}_functions.h"] = _header(table, family, _functions(table, family))
        if any({"native", "toolkit"} & row.options.keys() for row in family.rows):
            files[f"{stem}_native.h"] = _notice(family) + _native_types(table, family)
        if family.name == "mpi":
            files[f"{stem}_system.h"] = _notice(family) + _system_names(table, family)
    return files


def _system_names(table: Table, family: Family) -> str:
    """Our names for all those of the system's own library. A call checks its buffers first."""
    lines: list[str] = []
    for row in family.of_kind("type", "constant", "name", "function"):
        name = table.replacements[row.name]
        buffers = [
            parameter.name
            for parameter in row.parameters
            if parameter.role in ("read", "write", "update")
            or parameter.declaration == "void *base"
        ]
        if row.kind != "function" or not buffers:
            lines.insert(0, f"#define {name} {row.name}")
            continue
        lines += [
            f"HPCM_INLINE {row.value} {name}({_parameters(row)}) {{",
            *(f'  hpcm_refuse_device_buffer({each}, "{row.name}");' for each in buffers),
            *(["  hpcm_note_persistent_request();"] if "persistent" in row.options else []),
            f"  return {row.name}({', '.join(each.name for each in row.parameters)});",
            "}",
        ]
    return "\n".join([*lines, ""])


def _notice(family: Family) -> str:
    return f"/* Generated from api/{family.name}.txt. */\n#pragma once\n\n"


def _header(table: Table, family: Family, lines: list[str]) -> str:
    return _notice(family) + table.rename("\n".join(lines)) + "\n"


def _native_types(table: Table, family: Family) -> str:
    """Our names for the vendor's own types and constants, which its libraries also take."""
    return "".join(
        f"typedef {row.name} {table.replacements[row.name]};\n"
        if row.kind == "type"
        else f"#define {table.replacements[row.name]} {row.name}\n"
        for row in family.rows
        if row.kind in ("type", "constant", "enum", "value")
        or (row.kind != "function" and "toolkit" in row.options)
    )


def _types(family: Family) -> list[str]:
    lines = []
    members: list[str] = []
    # Backwards, so that an enumeration's members are known when its row is reached.
    for row in reversed(family.rows):
        if row.kind == "value":
            members.insert(0, f"  {row.name} = {row.value}")
        elif row.kind == "enum":
            lines.append(f"enum {row.name} {{\n" + ",\n".join(members) + "\n};")
            members = []
        elif row.kind == "type":
            declarator = row.value if "@" in row.value else f"{row.value} @"
            lines.append(f"typedef {declarator.replace('@', row.name)};")
        elif row.kind == "constant":
            # The compiler recognises a constant by these parentheses.
            lines.append(f"#define {row.name} ({row.value})")
    return lines[::-1]


def _functions(table: Table, family: Family) -> list[str]:
    functions = [
        replace(row, name=table.replacements[row.name] + suffix)
        for row in family.of_kind("function")
        for suffix in ("", *(_VARIANTS[option] for option in row.options if option in _VARIANTS))
    ]
    names = {row.name for row in functions}
    return [
        "#include <hpcm/call_site.h>",
        "HPCM_BEGIN_C",
        *(
            f"HPCM_EXPORT {row.value} {row.name}({_parameters(row) or 'void'});"
            for row in functions
        ),
        "HPCM_END_C",
        "#ifndef HPCM_NO_CALL_SITES",
        *(_with_call_site(row, names) for row in functions),
        "#endif",
    ]


def _parameters(row: Row) -> str:
    return ", ".join(
        parameter.declaration + (f" HPCM_DEFAULT({parameter.default})" if parameter.default else "")
        for parameter in row.parameters
    )


def _with_call_site(row: Row, names: set[str]) -> str:
    """A macro of the function's own name. It expands to a plain call, so `::name(...)` works."""
    name = row.name
    # MPI_File_read_at is a function in its own right.
    helper = f"{name}_at_site" if f"{name}_at" in names else f"{name}_at"
    parameters = ", ".join(filter(None, ("const char *hpcm_site", _parameters(row))))
    call = f"{name}({', '.join(parameter.name for parameter in row.parameters)})"
    returns = row.value != "void"
    return "\n".join(
        [
            f"HPCM_INLINE {row.value} {helper}({parameters}) {{",
            *([f"  {row.value} hpcm_result;"] if returns else []),
            "  hpcm_call_site = hpcm_site;",
            f"  hpcm_result = {call};" if returns else f"  {call};",
            "  hpcm_call_site = 0;",
            *(["  return hpcm_result;"] if returns else []),
            "}",
            f"#define {name}(...) {helper}(HPCM_SITE, __VA_ARGS__)"
            if row.parameters
            else f"#define {name}() {helper}(HPCM_SITE)",
        ]
    )
