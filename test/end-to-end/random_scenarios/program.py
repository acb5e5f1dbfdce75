"""The files of one program, and the wrappers that its scenarios share."""

import random
import re
from dataclasses import dataclass, field
from pathlib import Path

Lines = list[str]
# A parameter's declaration, and the argument for it.
Binding = tuple[str, str]

HEADER = r"""#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MIX(value) (digest = digest * 31 + (unsigned long)(long)(value))
#define CHECK(call) \
  do { \
    int code_ = (call); \
    if (code_ != MPI_SUCCESS) { \
      fprintf(stderr, "%s:%d: error %d\n", __FILE__, __LINE__, code_); \
      MPI_Abort(MPI_COMM_WORLD, 1); \
    } \
  } while (0)

extern int rank, size, left, right, below, above, modulus, failures;
extern double fraction;
extern MPI_Comm twin, half;
extern MPI_Op modular_sum;
"""
CXX_HEADER = """#include <algorithm>
#include <numeric>
#include <vector>

template <class T> MPI_Datatype type_of();
template <> inline MPI_Datatype type_of<double>() { return MPI_DOUBLE; }
template <> inline MPI_Datatype type_of<long>() { return MPI_LONG; }
template <class Action> struct AtExit {
  Action action;
  ~AtExit() { action(); }
};
template <class Action> AtExit<Action> at_exit(Action action) { return {action}; }
"""
MAIN = r"""int rank, size, left, right, below, above, modulus = 89, failures;
double fraction = 1;
MPI_Comm twin, half;
MPI_Op modular_sum;

static void add_modular(void *in, void *inout, int *count, MPI_Datatype *type) {
  for (int i = 0; i < *count; i++)
    ((long *)inout)[i] = (((long *)in)[i] + ((long *)inout)[i]) % modulus;
}
@DEFINITIONS
static void report(const char *name, unsigned long digest) {
  printf("%s rank %d: %lx\n", name, rank, digest);
  fflush(stdout);
}

int main(int argc, char **argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  below = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  above = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
  if (argc > 1)
    fraction /= atoi(argv[1]);
  MPI_Comm_dup(MPI_COMM_WORLD, &twin);
  MPI_Comm_split(MPI_COMM_WORLD, rank / 2, rank, &half);
  MPI_Op_create(add_modular, 1, &modular_sum);
@CALLS
  MPI_Finalize();
  return 0;
}
"""
COUNTING_HANDLER = """
static void count_failure(MPI_Comm *comm, int *code, ...) { failures++; }
"""
HANDLERS = (
    ["MPI_Comm_set_errhandler(twin, MPI_ERRORS_RETURN);"],
    [
        "MPI_Errhandler handler;",
        "MPI_Comm_create_errhandler(count_failure, &handler);",
        "MPI_Comm_set_errhandler(twin, handler);",
    ],
)
RULES = {
    "c": "mpicc -O2 -Wall",
    "cpp": "mpicxx -std=c++17 -O2 -Wall",
    "cu": "nvcc -std=c++17 -O2 -Xcompiler -Wall",
}


def indent(lines: Lines) -> Lines:
    return [line if line.startswith("#") else f"  {line}" for line in lines]


def block(head: str, lines: Lines) -> Lines:
    return [f"{head} {{".lstrip(), *indent(lines), "}"]


def either(condition: str, then: Lines, otherwise: Lines) -> Lines:
    return [f"if ({condition}) {{", *indent(then), "} else {", *indent(otherwise), "}"]


def name_in(declaration: str) -> str:
    return str(re.findall(r"\w+", declaration)[-1])


@dataclass
class Program:
    random: random.Random
    # The suffix of its sources: c, cpp or cu.
    language: str
    # Each of these switches rewrites off widely.
    has_wildcards: bool
    has_handler: bool
    header: Lines = field(default_factory=list)
    library: Lines = field(default_factory=list)
    # The text of each scenario, by the name of its function.
    scenarios: dict[str, Lines] = field(default_factory=dict)
    wrappers: dict[str, str] = field(default_factory=dict)
    names: int = 0

    @property
    def is_cxx(self) -> bool:
        return self.language != "c"

    def name(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"

    def export(self, head: str, body: Lines) -> None:
        self.header.append(f"{head};")
        self.library += [*block(head, body), ""]

    def call(self, result: str, bindings: list[Binding], body: Lines) -> str:
        """A call of a wrapper with this body. One text often serves callers of both kinds: those
        that could be optimized, and those that must not be."""
        parameters = [declaration for declaration, _ in bindings]
        key = repr((result, parameters, body))
        if key not in self.wrappers or self.random.random() < 0.3:
            self.wrappers[key] = self.define(result, parameters, body)
        return f"{self.wrappers[key]}({', '.join(argument for _, argument in bindings)})"

    def define(self, result: str, parameters: Lines, body: Lines) -> str:
        name, listed = self.name("wrapper"), ", ".join(parameters) or "void"
        head = f"{result} {name}({listed})"
        forms = ["library"] * 4 + ["inline", "nested", "pointer"]
        form = self.random.choice(forms + ["template", "method"] * self.is_cxx)
        if form == "template" and (element := re.search(r"\b(double|long) \*", listed)):
            text = "\n".join(block(head, body)).replace(f"{element[1]} *", "T *")
            text = re.sub(rf"\bMPI_{element[1].upper()}\b", "type_of<T>()", text)
            self.header += ["template <class T>", text]
            return f"{name}<{element[1]}>"
        if form == "method":
            self.header += [f"struct {name.title()} {{ {result} run({listed}) const; }};"]
            self.library += block(f"{result} {name.title()}::run({listed}) const", body)
            return f"{name.title()}().run"
        if form == "inline":
            self.header += block(f"static inline {head}", body)
        elif form == "nested":
            inner = self.define(result, parameters, body)
            forward = f"{inner}({', '.join(map(name_in, parameters))});"
            self.export(head, [forward if result == "void" else f"return {forward}"])
        elif form == "pointer":
            self.export(head, body)
            self.header.append(f"extern {result} (*to_{name})({listed});")
            self.library.append(f"{result} (*to_{name})({listed}) = {name};")
            return f"to_{name}"
        else:
            self.export(head, body)
        return name

    def main(self) -> str:
        calls = self.random.choice(HANDLERS) if self.has_handler else []
        definitions = COUNTING_HANDLER if len(calls) > 1 else ""
        calls = calls + [f'report("{name}", {name}());' for name in self.scenarios]
        text = MAIN.replace("@DEFINITIONS", definitions)
        return text.replace("@CALLS", "\n".join(indent(calls)))

    def write(self, folder: Path) -> None:
        host = "cpp" if self.is_cxx else "c"
        sources = {
            f"main.{host}": [self.main()],
            f"library.{self.language}": self.library,
            f"scenarios.{self.language}": [
                line for lines in self.scenarios.values() for line in [*lines, ""]
            ],
        }
        prototypes = [f"unsigned long {name}(void);" for name in self.scenarios]
        files = {name: ['#include "program.h"', "", *lines] for name, lines in sources.items()}
        files["program.h"] = [HEADER, CXX_HEADER * self.is_cxx, *self.header, *prototypes]
        objects = " ".join(f"{Path(name).stem}.o" for name in sources)
        libraries = "-lcudart -lm" if self.language == "cu" else "-lm"
        files["Makefile"] = [f"app: {objects}", f"\t{RULES[host].split()[0]} -o $@ $^ {libraries}"]
        for suffix in sorted({host, self.language}):
            files["Makefile"] += [f"%.o: %.{suffix}", f"\t{RULES[suffix]} $(DEFINES) -c $<"]
        folder.mkdir(parents=True)
        for name, lines in files.items():
            (folder / name).write_text("\n".join(lines) + "\n")
