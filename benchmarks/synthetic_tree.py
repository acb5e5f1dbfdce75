"""Writes a made-up MPI and CUDA tree of any size, with 500 lines to a file."""

import json
from pathlib import Path

FILES_TO_A_FOLDER = 50
LINES_TO_A_FILE = 500
# Of every five files.
ENDINGS = (".c", ".c", ".cpp", ".cpp", ".cu")

HEADER = """#pragma once
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#define CHECK(call) do { if ((call) != 0) abort(); } while (0)
typedef struct { int n, left, right; double *now, *next, step; } Field;
"""
ARITHMETIC = """
double relax_NAME(Field *field, double weight) {
  double change = 0;
  for (int i = 1; i < field->n - 1; ++i) {
    double flux = field->now[i - 1] - 2 * field->now[i] + field->now[i + 1];
    if (fabs(flux) > weight)
      flux = flux > 0 ? weight : -weight;
    field->next[i] = field->now[i] + field->step * flux;
    change += fabs(field->next[i] - field->now[i]);
  }
  if (change > 1e6)
    fprintf(stderr, "NAME diverges: %g\\n", change);
  return sqrt(change / field->n);
}
"""
MESSAGING = """
double exchange_NAME(Field *field, MPI_Comm comm) {
  MPI_Request requests[2];
  double part = field->now[1], sum;
  CHECK(MPI_Irecv(field->now, 1, MPI_DOUBLE, field->left, 0, comm, requests));
  CHECK(MPI_Isend(field->now + field->n - 2, 1, MPI_DOUBLE, field->right, 0, comm, requests + 1));
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Allreduce(&part, &sum, 1, MPI_DOUBLE, MPI_SUM, comm);
  return sum;
}
"""
KERNEL = """
__global__ void smooth_NAME(const double *now, double *next, int n) {
  __shared__ double tile[130];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x + 1] = i < n ? now[i] : 0;
  __syncthreads();
  if (i < n)
    next[i] = 0.5 * (tile[threadIdx.x] + tile[threadIdx.x + 2]);
}

void advance_NAME(Field *field) {
  smooth_NAME<<<(field->n + 127) / 128, 128>>>(field->now, field->next, field->n);
  CHECK(cudaMemcpy(field->now, field->next, field->n * sizeof(double), cudaMemcpyDefault));
}
"""


def source_text(index: int, ending: str) -> str:
    """Every fourth function of a host file communicates; every second of a CUDA file launches."""
    text = '#include "field.h"\n#include <mpi.h>\n'
    if ending == ".cpp":
        text += "#include <algorithm>\n#include <vector>\n"
    parts = [KERNEL, ARITHMETIC] if ending == ".cu" else [MESSAGING, *[ARITHMETIC] * 3]
    while (lines := text.count("\n")) < LINES_TO_A_FILE:
        text += "".join(
            part.replace("NAME", f"{index}_{lines}_{place}") for place, part in enumerate(parts)
        )
    return text


def write_tree(root: Path, count: int) -> list[Path]:
    """Returns the sources, which a compile_commands.json at the top also lists."""
    sources = []
    for index in range(count):
        ending = ENDINGS[index % len(ENDINGS)]
        source = root / f"part{index // FILES_TO_A_FOLDER}" / f"file{index}{ending}"
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_text(source_text(index, ending))
        sources.append(source)
    (root / "field.h").write_text(HEADER)
    compilers = {".c": "mpicc", ".cpp": "mpicxx", ".cu": "nvcc"}
    commands = [
        {
            "directory": str(root),
            "file": str(source),
            "arguments": [compilers[source.suffix], "-I.", "-c", str(source)],
        }
        for source in sources
    ]
    (root / "compile_commands.json").write_text(json.dumps(commands))
    return sources
