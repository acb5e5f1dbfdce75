"""The hip back end's calls of HIP's functions, and its conversions of enumerations and handles."""

import re

from .backends import backend_name, signature, source_file, timing_steps
from .table import Family, Row, Table

_NUMBER = re.compile(r"-?(0x[0-9a-fA-F]+|\d+)")


def generate(table: Table) -> dict[str, str]:
    conversions = [line for family in table.families for line in _conversions(table, family)]
    rows = [row for family in table.families for row in family.rows if row.name.startswith("cuda")]
    calls = [
        _forward(table, row)
        for row in rows
        if row.kind == "function" and "native" in row.options and row.options.get("hip") != "own"
    ]
    public = [_public(table, row) for row in rows if row.options.get("toolkit") == "both"]
    checks = [
        _same_number(table, row)
        for row in rows
        if row.kind == "constant" and _NUMBER.fullmatch(row.value) and _spelling(row)
    ]
    return {
        "hip_conversions.h": source_file(["#pragma once", *conversions]),
        "hip_calls.cpp": source_file(
            [
                '#include "device/hip/conversions.h"',
                '#include "device/shared/errors.h"',
                *checks,
                "namespace hpcm::device::backend {",
                *calls,
                "}",
                "using namespace hpcm::device::backend;",
                *public,
            ]
        ),
    }


def _spelling(row: Row) -> str | None:
    """HIP's name for a row, if generated code is to use one."""
    name = row.options.get("hip", "hip" + row.name.removeprefix("cuda"))
    return None if name in ("none", "own") else name.replace("hipDevAttr", "hipDeviceAttribute")


def _forward(table: Table, row: Row) -> str:
    head = signature(table, row, backend_name(row))
    if not (name := _spelling(row)):
        return f"{head} {{ return hpcmErrorNotSupported; }}"
    arguments = ", ".join(f"toHip({parameter.name})" for parameter in row.parameters)
    return f"{head} {{ return callHip([&] {{ return ::{name}({arguments}); }}); }}"


def _public(table: Table, row: Row) -> str:
    """For a row that has no function in the back end's interface."""
    arguments = ", ".join(f"toHip({parameter.name})" for parameter in row.parameters)
    call = f"callHip([&] {{ return ::{_spelling(row)}({arguments}); }})"
    head = signature(table, row, table.replacements[row.name])
    body = " ".join([*timing_steps(row), f"return {call};"])
    return f"{head} {{ return hpcm::device::checked([&] {{ {body} }}); }}"


def _same_number(table: Table, row: Row) -> str:
    """Flags are passed on as they are."""
    name = _spelling(row)
    return f"#ifdef {name}\nstatic_assert({name} == {table.replacements[row.name]});\n#endif"


def _conversions(table: Table, family: Family) -> list[str]:
    lines = []
    members: list[Row] = []
    # Backwards, so that an enumeration's members are known when its row is reached.
    for row in reversed(family.rows):
        if not row.name.startswith("cuda"):
            continue
        ours = table.replacements.get(row.name)
        if row.kind == "value":
            members.insert(0, row)
        elif row.kind == "enum":
            lines.append(_error_check(table, members) if row.name == "cudaError" else "")
            lines.append(_enumeration(table, row, members) if _spelling(row) else "")
            members = []
        elif row.kind == "type" and re.fullmatch(r"(const )?struct \w+ \*", row.value):
            lines += [
                f"inline Handle<{kind}> toHip({kind} handle) {{ return {{handle}}; }}"
                for kind in (ours, f"{ours} *", f"const {ours} *")
                if _spelling(row)
            ]
    return list(filter(None, reversed(lines)))


def _error_check(table: Table, members: list[Row]) -> str:
    codes = ", ".join(table.replacements[member.name] for member in members)
    return f"inline constexpr hpcmError_t errorCodes[] = {{{codes}}};"


def _enumeration(table: Table, row: Row, members: list[Row]) -> str:
    """Versions of HIP differ in their enumerators, so the compiler is asked for each."""
    ours = table.replacements[row.name]
    cases = [
        f"  if constexpr (requires {{ To::{name}; }})\n"
        f"    if (value == {table.replacements[member.name]}) return To::{name};"
        for member in members
        if (name := _spelling(member))
    ]
    return "\n".join(
        [
            f"template <class To> To translate({ours} value) {{",
            *cases,
            "  throw NotInHip();",
            "}",
            f"struct {ours}Value {{",
            f"  {ours} value;",
            "  template <Enumeration To> operator To() const { return translate<To>(value); }",
            "};",
            f"inline {ours}Value toHip({ours} value) {{ return {{value}}; }}",
        ]
    )
