"""The compiler's copy of the table: `hpcm/Api/Table.inc`."""

import json
import re

from .table import Family, Row, Table

# Messaging ops stand at the top of the dialect, as they do in MLIR's own `mpi` dialect.
_OP_GROUPS = {"mpi": "", "cuda": "device."}
_FUNCTION_FLAGS = ("overloaded", "collective", "persistent", "deferrable")


def generate(table: Table) -> dict[str, str]:
    lines = ["// Generated from api/."]
    for family in table.families:
        lines.append(_call("FAMILY", _quote(family.name)))
        lines += [_entry(table, family, row) for row in family.rows]
        lines += [
            _call(
                {"header": "UNSUPPORTED_HEADER", "removed": "REMOVED"}.get(row.kind, "UNSUPPORTED"),
                _quote(row.name),
                _quote(row.advice),
            )
            for row in family.unsupported
        ]
    rows = (row for family in table.families for row in family.rows)
    not_on_hip = [f"{_quote(row.name)},\n" for row in rows if row.options.get("hip") == "none"]
    return {
        "hpcm/Api/Table.inc": "\n".join(lines) + "\n",
        "hpcm/Api/NotOnHip.inc": "".join(not_on_hip),
    }


def op_name(family: Family, row: Row) -> str:
    """`MPI_Comm_rank` is `comm_rank`, and `cudaMemcpyAsync` is `device.memcpy_async`."""
    prefixes = [rule.name for rule in family.of_kind("prefix") if row.name.startswith(rule.name)]
    stem = row.name.removeprefix(max(prefixes, key=len, default="")).strip("_")
    words = re.sub(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[A-Z])(?=[A-Z][a-z])", "_", stem).lower()
    return _OP_GROUPS.get(family.api, f"{family.name}.") + words


def _entry(table: Table, family: Family, row: Row) -> str:
    name = _quote(row.name)
    if row.kind in ("prefix", "header"):
        return _call(row.kind.upper(), name, _quote(row.value))
    if row.kind == "library":
        return _call("HEADER", name, name)
    if row.kind == "intrinsic":
        return _call("INTRINSIC", name, _quote(f"thread.{row.name}"), row.value.title())
    replacement = _quote(table.replacements[row.name])
    if row.kind == "function":
        roles = (f"Role::{p.role.title().replace('_', '')}" for p in row.parameters)
        flags = (str(name in row.options).lower() for name in _FUNCTION_FLAGS)
        return _call("FUNCTION", name, replacement, _quote(op_name(family, row)), *flags, *roles)
    if row.kind in ("constant", "value"):
        return _call("CONSTANT", name, replacement, _quote(row.value))
    return _call("OTHER", name, replacement)


def _call(macro: str, *arguments: str) -> str:
    return f"{macro}({', '.join(arguments)})"


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
