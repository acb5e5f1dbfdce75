"""The cuda device's public functions for rows with the option `toolkit`."""

from .backends import checked, signature, source_file
from .table import Row, Table


def generate(table: Table) -> dict[str, str]:
    lines = ['#include "device/shared/errors.h"']
    for family in table.families:
        lines += [_call(table, r) for r in family.of_kind("function") if "toolkit" in r.options]
    return {"toolkit_calls.cpp": source_file(lines)}


def _call(table: Table, row: Row) -> str:
    arguments = ", ".join(parameter.name for parameter in row.parameters)
    body = f"return {checked(row, f'::{row.name}({arguments})')};"
    return f"{signature(table, row, table.replacements[row.name])} {{ {body} }}"
