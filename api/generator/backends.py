"""The glue for rows with the option `native`: what a device back end defines, the public functions
that call it, and the cuda back end's calls of the vendor's functions."""

from .table import Row, Table

_NOTICE = "// Generated from the API table.\n"


def generate(table: Table) -> dict[str, str]:
    rows = [
        row
        for family in table.families
        for row in family.of_kind("function")
        if "native" in row.options
    ]
    declarations = [f"{signature(table, row, backend_name(row))};" for row in rows]
    entries = [_entry(table, row) for row in rows if row.options["native"] != "wrapped"]
    forwards = [
        f"{signature(table, row, backend_name(row))} {{ return ::{_call(row, row.name)}; }}"
        for row in rows
    ]
    return {
        "backend_calls.h": source_file(["#pragma once", *_in_backend(declarations)]),
        "entries.cpp": source_file(['#include "device/shared/errors.h"', *entries]),
        "cuda_calls.cpp": source_file(
            [
                '#include "device/backend.h"',
                '#include "device/cuda/toolkit.h"',
                *_in_backend(forwards),
            ]
        ),
    }


def source_file(lines: list[str]) -> str:
    return _NOTICE + "\n".join(lines) + "\n"


def _in_backend(lines: list[str]) -> list[str]:
    return ["namespace hpcm::device::backend {", *lines, "}"]


def backend_name(row: Row) -> str:
    """cudaStreamQuery is streamQuery, and nvtxMarkA is traceMarkA."""
    if row.name.startswith("nvtx"):
        return "trace" + row.name.removeprefix("nvtx")
    name = row.name.removeprefix("cuda")
    return name[0].lower() + name[1:]


def signature(table: Table, row: Row, name: str) -> str:
    parameters = ", ".join(parameter.declaration for parameter in row.parameters)
    return f"{table.rename(row.value)} {name}({table.rename(parameters)})"


def _call(row: Row, name: str) -> str:
    return f"{name}({', '.join(parameter.name for parameter in row.parameters)})"


def _entry(table: Table, row: Row) -> str:
    call = _call(row, f"hpcm::device::backend::{backend_name(row)}")
    if row.value == "cudaError_t":
        call = checked(row, call)
    return f"{signature(table, row, table.replacements[row.name])} {{ return {call}; }}"


def timing_steps(row: Row) -> list[str]:
    """The calls that launch, and the captures that the timing of launches must keep out of."""
    if row.name in ("cudaLaunchKernel", "cudaGraphLaunch"):
        name = "hpcm" + row.name.removeprefix("cuda")
        return [f'const hpcm::device::LaunchingCall launch("{name}", stream);']
    if row.name in ("cudaStreamBeginCapture", "cudaStreamEndCapture"):
        return ["const hpcm::device::CaptureChange change(stream);"]
    return []


def checked(row: Row, call: str) -> str:
    """The body of a public function. A copy also tells the profile its size."""
    names = {parameter.name for parameter in row.parameters}
    steps = timing_steps(row)
    if row.name in ("cudaMemcpy", "cudaMemcpy2D"):
        steps.append("hpcm::device::awaitKernelsForProfile(kind);")
    if row.name.startswith(("cudaMemcpy", "cudaMemset")) and names & {"bytes", "height"}:
        size = "bytes" if "bytes" in names else "width * height"
        steps.append(f"hpcm::profile::noteBytes({size});")
    return f"hpcm::device::checked([&] {{ {' '.join(steps)} return {call}; }})"
