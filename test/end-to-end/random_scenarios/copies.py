"""Copies between host and device: around a message, and again in every step."""

from .computing import guarded, work
from .exchanges import shifts
from .program import Lines, Program
from .scope import Scope, Variable

HEADER = r"""#include <cuda_runtime.h>
#define CUDA_CHECK(call) \
  do { \
    cudaError_t error_ = (call); \
    if (error_ != cudaSuccess) { \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(error_)); \
      exit(1); \
    } \
  } while (0)
#ifdef __CUDACC__
static __global__ void blend(double *to, const double *from, int n, int step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    to[i] = (long)(to[i] + 2 * from[i] + step + 1) % 101;
}
#endif
"""


def prepare(program: Program) -> None:
    program.header.append(HEADER)
    program.export(
        "double *device_array(int n, int seed)",
        [
            "std::vector<double> values(n);",
            "for (int i = 0; i < n; i++)",
            "  values[i] = (i * 5 + seed + rank * 13) % 101;",
            "double *cells;",
            "cudaMalloc((void **)&cells, n * sizeof(double));",
            "cudaMemcpy(cells, values.data(), n * sizeof(double), cudaMemcpyHostToDevice);",
            "return cells;",
        ],
    )
    program.export(
        "unsigned long device_digest(const double *cells, int n)",
        [
            "std::vector<double> values(n);",
            "cudaMemcpy(values.data(), cells, n * sizeof(double), cudaMemcpyDeviceToHost);",
            "unsigned long digest = 0;",
            "for (double value : values)",
            "  MIX(value);",
            "return digest;",
        ],
    )


def copy(scope: Scope, to: str, source: str, count: str, kind: str) -> str:
    call = f"cudaMemcpy({to}, {source}, ({count}) * sizeof(double), cudaMemcpy{kind})"
    return f"CUDA_CHECK({call});" if scope.chance(0.3) else f"{call};"


class Device:
    """A scenario's device arrays, and the statements that use them."""

    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.arrays = [self.allocate() for _ in range(3)]

    def allocate(self) -> Variable:
        scope, seed = self.scope, self.scope.random.randrange(99)
        if scope.chance(0.3):
            name = scope.local("double *", "d", f" = device_array(n, {seed})")
        else:
            name = scope.local("double *", "d")
            scope.locals += [
                f"cudaMalloc((void **)&{name}, n * sizeof(double));",
                copy(scope, name, scope.pick(*scope.arrays).text, "n", "HostToDevice"),
            ]
        aliases = [scope.alias("double", name, name)] if scope.chance(scope.disguise) else []
        return Variable("double", name, aliases)

    def ending(self) -> Lines:
        lines = [f"MIX(device_digest({each.text}, n));" for each in self.arrays]
        return lines + [f"cudaFree({each.text});" for each in self.arrays]

    def launch(self, to: Variable, source: Variable) -> Lines:
        scope = self.scope
        pointers = scope.spell(to), scope.spell(source)
        text = "blend<<<(n + 63) / 64, 64>>>({}, {}, n, step);"
        if scope.chance(0.7):
            return [text.format(*pointers)]
        # The header also serves a file with no kernels.
        name = scope.program.name("launch")
        head = f"void {name}(double *to, const double *from, int n, int step)"
        scope.program.export(head, [text.format("to", "from")])
        return [f"{name}({', '.join(pointers)}, n, step);"]

    def change(self, array: Variable) -> Lines:
        scope, other = self.scope, self.scope.pick(*self.arrays)
        moved = copy(scope, scope.spell(array), f"{other.text} + n / 2", "2 * g", "DeviceToDevice")
        cleared = f"cudaMemset({scope.spell(array)} + g - 1, 0, 2 * sizeof(double));"
        form = scope.pick("launch", "launch", moved, cleared)
        return self.launch(array, other) if form == "launch" else [form]

    def staging_buffer(self) -> Variable:
        scope = self.scope
        home = scope.pick("stack", "heap", "pinned", "vector", "static", "shared")
        if home == "shared":
            return scope.pick(*scope.arrays)
        if home == "pinned":
            name = scope.local("double *", "h")
            scope.locals.append(f"cudaMallocHost((void **)&{name}, n * sizeof(double));")
        elif home == "vector":
            name = f"{scope.local('std::vector<double>', 'h', '(n)')}.data()"
        elif home == "heap":
            name = scope.local("double *", "h", " = (double *)malloc(n * sizeof(double))")
        else:
            name = scope.local("static double" if home == "static" else "double", "h", "[n]")
        scope.locals += ["for (int i = 0; i < n; i++)", f"  {name}[i] = i % 9;"]
        aliases = [scope.alias("double", name, name)] if scope.chance(scope.disguise) else []
        return Variable("double", name, aliases)

    def staged(self) -> Lines:
        """The device's two sections may overlap, which only the staging makes legal."""
        scope, shift = self.scope, shifts(self.scope)[0]
        out, into = self.staging_buffer(), self.staging_buffer()
        source, target = scope.pick(*self.arrays), scope.pick(*self.arrays)
        sent = f"{out.text} + g" if out in scope.arrays else out.text
        edge = scope.pick("n - 2 * g", "n - 2 * g", "g", "g - 1", "0")

        def meddling() -> Lines:
            if not scope.chance(scope.malice / 2):
                return []
            host = scope.spell(scope.pick(out, into))
            form = scope.pick("read", "write", "source", "target")
            if form in ("source", "target"):
                lines = self.change(source) if form == "source" else self.reader(target)
            else:
                lines = [f"MIX({host}[0] + {host}[g - 1]);" if form == "read" else f"{host}[0]++;"]
            return guarded(scope, lines)

        def count() -> str:
            return scope.pick("g - 1", "g + 1") if scope.chance(scope.malice / 3) else "g"

        def steps(source: str, sent: str, into: str, target: str, own: Lines) -> list[Lines]:
            return [
                [copy(scope, sent, f"{source} + {edge}", count(), "DeviceToHost")],
                shift.lines(scope, sent, into, "MPI_STATUS_IGNORE", own),
                [copy(scope, target, into, count(), "HostToDevice")],
            ]

        operands = scope.spell(source), sent, into.text, scope.spell(target)
        lines = meddling()
        names = ("double *from", "double *out", "double *in", "double *to", "int n", "int g")
        bindings = list(zip(names, [*operands, "n", "g"], strict=True))
        own: Lines = []
        if scope.chance(0.3):
            body = [line for step in steps("from", "out", "in", "to", own) for line in step]
            lines += [f"{scope.program.call('void', bindings, own + body)};", *meddling()]
        elif scope.chance(0.4):
            download, message, upload = steps("from", "out", "in", "to", own)
            for body in (download, own + message, upload):
                lines += [f"{scope.program.call('void', bindings, body)};", *meddling()]
        else:
            for step in steps(*operands, scope.locals):
                lines += step + meddling()
        return lines + self.launch(source, target)

    def reader(self, array: Variable) -> Lines:
        return self.launch(self.scope.pick(*(a for a in self.arrays if a is not array)), array)

    def repeated(self) -> Lines:
        """A copy of what may be the same in every step."""
        scope, table, host = self.scope, self.allocate(), self.staging_buffer()
        self.arrays, others = [*self.arrays, table], self.arrays
        varies = scope.chance(scope.malice / 3)
        start, count = scope.pick(("step", "n / 2"), ("0", "g + step")) if varies else ("0", "n")
        if scope.chance(0.7):
            lines = [copy(scope, table.text, f"{host.text} + {start}", count, "HostToDevice")]
            use = self.reader(table)
        else:
            lines = [copy(scope, host.text, f"{table.text} + {start}", count, "DeviceToHost")]
            use = ["for (int i = 0; i < n; i++)", f"  MIX({scope.spell(host)}[i]);"]
        lines = guarded(scope, lines) + use
        if scope.chance(scope.malice):
            cells = scope.spell(host)
            broadcast = f"MPI_Bcast({cells}, g, MPI_DOUBLE, step % size, MPI_COMM_WORLD);"
            form = scope.pick("host", "device", "message", "work")
            if form == "message":
                lines += [f"if (rank == step % size) {cells}[1] = step;"] * scope.chance(0.3)
                lines += [broadcast]
            elif form == "work":
                lines += work(scope)
            else:
                lines += guarded(
                    scope, [f"{cells}[g]++;"] if form == "host" else self.change(table)
                )
        self.arrays = others
        return lines
