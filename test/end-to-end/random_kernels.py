"""Seeded random kernels must give the same results in their fast forms as on fibers.

`random_kernels.py [FIRST_SEED [COUNT]]`. Each kernel is free of races by construction.
"""

import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from commands import run

PRELUDE = """#include <cstdio>
struct Pair { unsigned a, b; __device__ unsigned sum() const { return a + 3 * b; } };
__device__ unsigned self() {
  return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ void bump(unsigned &value, unsigned by) { value += by; }
template <class T> __device__ T rotate(T value, unsigned *room, int by) {
  if (by == 0)
    return value;
  room[self()] = value;
  __syncthreads();
  const T got = room[(self() + by) % (blockDim.x * blockDim.y * blockDim.z)];
  __syncthreads();
  return got;
}
__device__ void gather(unsigned &value) {
  for (int far = 16; far > 0; far /= 4)
    value += __shfl_xor_sync(~0u, value, far);
}
"""
MAIN = """
int main() {
  const int size = 1 << 14;
  unsigned *in, *out, *sums;
  float *total;
  cudaMallocManaged(&in, size * 4), cudaMallocManaged(&out, size * 4);
  cudaMallocManaged(&sums, 256), cudaMallocManaged(&total, 4);
  for (int i = 0; i < size; ++i)
    in[i] = i * 2654435761u >> 7;
  for (auto kernel : kernels) {
    for (dim3 block : {dim3(64), dim3(37), dim3(16, 6), dim3(5, 3, 4), dim3(1), dim3(256)}) {
      cudaMemset(out, 0, size * 4), cudaMemset(sums, 0, 256), cudaMemset(total, 0, 4);
      kernel<<<5, block>>>(in + 64, out, sums, total, 3 * block.x + 7, 3);
      unsigned hash = cudaDeviceSynchronize();
      for (int i = 0; i < size; ++i)
        hash = hash * 31 + out[i] + sums[i % 64];
      printf("%08x %g ", hash, *total);
    }
    puts("");
  }
}
"""


@dataclass
class Scope:
    # Unsigned variables that may be changed, and values that may only be read.
    mutable: list[str] = field(default_factory=list)
    varying: list[str] = field(default_factory=list)
    uniform: list[str] = field(default_factory=list)
    # Safe indices into `in`.
    indices: list[str] = field(default_factory=list)
    # Whether all the threads of the block, or of the warp, that have not returned are here.
    whole_block: bool = True
    whole_warp: bool = True
    in_loop: bool = False
    # Whether the innermost loop may wait, so that only all threads at once may leave it.
    loop_waits: bool = False
    depth: int = 0

    def inner(self) -> "Scope":
        return replace(
            self,
            mutable=list(self.mutable),
            varying=list(self.varying),
            uniform=list(self.uniform),
            indices=list(self.indices),
            depth=self.depth + 1,
        )

    def divergent(self) -> "Scope":
        return replace(self.inner(), whole_block=False, whole_warp=False)


class Writer:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = 0

    def name(self) -> str:
        self.names += 1
        return f"v{self.names}"

    def pick(self, *choices: str) -> str:
        return self.random.choice(choices)

    def number(self, most: int = 9) -> int:
        return self.random.randint(1, most)

    def uniform(self, scope: Scope) -> str:
        word = self.pick(*scope.uniform, "blockIdx.x", f"in[blockIdx.x + {self.number()}]")
        return f"({word} {self.pick('+', '*', '^')} {self.number()}u)"

    def value(self, scope: Scope, depth: int = 2) -> str:
        if depth == 0 or self.random.random() < 0.3:
            element = f"in[{self.pick(*scope.indices)} {self.pick('+', '-')} {self.number()}]"
            if element.startswith("in[threadIdx"):
                element = f"(threadIdx.x > 0 ? in[threadIdx.x - 1] : {self.number()}u)"
            return self.pick(*scope.mutable, *scope.varying, element, element, self.uniform(scope))
        left, right = self.value(scope, depth - 1), self.value(scope, depth - 1)
        return f"(0u + {left} {self.pick('+', '-', '*', '^')} {right})"

    def condition(self, scope: Scope) -> str:
        return self.pick(
            f"{self.value(scope, 1)} % 3 != 0",
            f"{self.pick(*scope.indices)} < n",
            f"threadIdx.x >= {self.number(20)} && threadIdx.y != 1",
            f"t {self.pick('<', '>', '==')} {self.number(50)}",
        )

    def block(self, scope: Scope, last: str = "") -> str:
        count = self.number(9 if scope.depth == 0 else 3)
        return "{\n" + "".join(self.statement(scope) + "\n" for _ in range(count)) + last + "}"

    def statement(self, scope: Scope) -> str:
        makers: list[Callable[[Scope], str]] = [self.declare, self.declare, self.assign] * 2
        makers += [self.jump, self.wait, self.wait, self.atomic]
        if scope.depth < 3:
            makers += [self.branch, self.branch, self.uniform_loop, self.varying_loop]
        return self.random.choice(makers)(scope)

    def declare(self, scope: Scope) -> str:
        name, value = self.name(), self.value(scope)
        kind = self.number(8)
        if kind == 1:
            text = f"const unsigned {name} = {self.uniform(scope)};"
            scope.uniform.append(name)
        elif kind == 2:
            index = self.pick("int", "unsigned", "long", "size_t")
            text = f"{index} {name} = {self.pick(*scope.indices)} + 10 + {self.uniform(scope)} % 7;"
            scope.indices.append(name)
        elif kind == 3:
            text = f"unsigned {name}[3] = {{{value}, 1, 2}}, *{name}p = {name} + 1;"
            scope.mutable += [f"{name}[t % 3]", f"(*{name}p)"]
        elif kind == 4:
            text = f"Pair {name} = {{{value}, 5}};"
            scope.mutable.append(f"{name}.b")
            scope.varying.append(f"{name}.sum()")
        elif kind == 5:
            text = f"unsigned &{name} = {self.pick(*scope.mutable)};"
            scope.mutable.append(name)
        else:
            text = f"unsigned {name} = {self.pick(value, '0', 'threadIdx.x', 'blockIdx.x')};"
            scope.mutable.append(name)
        return text

    def assign(self, scope: Scope) -> str:
        target, value = self.pick(*scope.mutable), self.value(scope)
        return self.pick(
            f"{target} += {value};",
            f"{target} += {self.uniform(scope)};",
            f"{target} = {self.uniform(scope)};",
            f"bump({target}, {value});",
            f"out[mine] = out[mine] * 5 + {value};",
            f"out[mine] += {target};",
        )

    def atomic(self, scope: Scope) -> str:
        value = self.value(scope, 1)
        return self.pick(
            f"atomicAdd(sums, {value});",
            f"atomicAdd(&sums[{value} % 64], t + 1);",
            f"atomicAdd(total, float({value} % 2));",
        )

    def jump(self, scope: Scope) -> str:
        word = self.pick("break", "continue") if scope.in_loop else "return"
        if scope.in_loop and scope.loop_waits:
            if not scope.whole_block:
                return self.assign(scope)
            return f"if ({self.uniform(scope)} % 4 == 0) {word};"
        return f"if (({self.condition(scope)}) && {self.value(scope, 0)} % 3 == 0) {word};"

    def wait(self, scope: Scope) -> str:
        target, value = self.pick(*scope.mutable), self.value(scope, 1)
        choices = []
        if scope.whole_warp:
            shuffle = self.pick("__shfl", "__shfl_up", "__shfl_down", "__shfl_xor")
            vote = self.pick("__ballot", "__any", "__all")
            choices += [
                f"{target} += {shuffle}_sync(~0u, {value}, {self.number()}, "
                f"{self.pick('8', '32')});",
                f"{target} ^= {vote}_sync(~0u, {self.condition(scope)});",
                f"gather({target});",
            ]
        if scope.whole_block:
            choices += [
                f"room[t] = {value}; __syncthreads();"
                f" {target} += room[(t + {self.number()}) % threads]; __syncthreads();",
                f"{target} += rotate({value}, room, {self.uniform(scope)} % 3);",
                f"{target} += __syncthreads_{self.pick('count', 'or', 'and')}({value} % 4);",
                f"atomicAdd(&room[{value} % threads], 1u); __syncthreads();"
                f" {target} += room[t]; __syncthreads();",
            ]
        return self.pick(*choices) if choices else self.assign(scope)

    def branch(self, scope: Scope) -> str:
        kind = self.number(4)
        if kind == 1:
            arms = f"{self.block(scope.inner())} else {self.block(scope.inner())}"
            return f"if ({self.uniform(scope)} % 2) {arms}"
        if kind == 2:
            return f"if (t / 32 != 1) {self.block(replace(scope.inner(), whole_block=False))}"
        other = f" else {self.block(scope.divergent())}" if kind == 3 else ""
        return f"if ({self.condition(scope)}) {self.block(scope.divergent())}{other}"

    def uniform_loop(self, scope: Scope) -> str:
        name, inner = self.name(), replace(scope.inner(), in_loop=True)
        inner.loop_waits = scope.whole_warp and self.number(2) == 1
        if not inner.loop_waits:
            inner.whole_block = inner.whole_warp = False
        inner.uniform.append(name)
        bound = self.pick("rounds", "2", "blockIdx.x % 3")
        return self.pick(
            f"for (unsigned {name} = 0; {name} < {bound}; ++{name}) BODY",
            f"unsigned {name} = 0; do {{ ++{name}; BODY }} while ({name} < {bound});",
        ).replace("BODY", self.block(inner))

    def varying_loop(self, scope: Scope) -> str:
        name, inner = self.name(), replace(scope.divergent(), in_loop=True, loop_waits=False)
        inner.indices.append(name)
        start = f"{self.pick('int', 'unsigned', 'size_t')} {name} = threadIdx.x + 10"
        if self.number(2) == 1:
            return f"for ({start}; {name} < n; {name} += blockDim.x + 3) {self.block(inner)}"
        # A `continue` would skip the step.
        inner.in_loop = False
        step = f"{name} += blockDim.x + 3;\n"
        after = self.pick("", f"out[mine] += {name};")
        return f"{start}; while ({name} < n) {self.block(inner, step)} {after}"

    def kernel(self, name: str) -> str:
        scope = Scope(["x", "y"], ["t"], ["rounds"], ["i", "threadIdx.x"])
        return f"""
__global__ void {name}(const unsigned *in, unsigned *out, unsigned *sums, float *total, int n,
                       int rounds) {{
  __shared__ unsigned room[256];
  const int t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  const int threads = blockDim.x * blockDim.y * blockDim.z, mine = blockIdx.x * threads + t;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned x = in[i], y = 1;
  room[t] = 0;
  __syncthreads();
  {self.block(scope, "out[mine] += x * y;")}
}}
"""


def compare(seeds: range, folder: Path) -> None:
    names = [f"kernel{seed}" for seed in seeds]
    kernels = [Writer(seed).kernel(name) for seed, name in zip(seeds, names, strict=True)]
    table = f"decltype(&{names[0]}) kernels[] = {{{', '.join(names)}}};"
    (folder / "random.cu").write_text("".join([PRELUDE, *kernels, table, MAIN]))
    run("hpc-migrate", folder / "random.cu", "-o", folder / "out")

    def build(forms: str, *flags: str) -> str:
        settings = {"HPCM_CPU_EXPLAIN": "1", "HPCM_CPU_FORMS": forms}
        source = folder / "out/random.cu"
        return run("hpcm-c++", *flags, source, "-o", folder / forms, settings=settings).stderr

    build("fibers", "-G")
    remarks = build("blocks")
    assert remarks.count("runs as blocks") == len(seeds), remarks
    assert "cpu-fibers" not in remarks, remarks
    wanted = run(folder / "fibers").stdout.splitlines()
    assert len(wanted) == len(seeds)
    for settings in ({"HPCM_CPU_THREADS": "3"}, {"HPCM_CPU_VECTOR_BITS": "0"}):
        found = run(folder / "blocks", settings=settings).stdout.splitlines()
        for kernel, ours, theirs in zip(kernels, found, wanted, strict=True):
            assert ours == theirs, (
                f"{kernel}\nwith {settings} gives\n{ours}\nand on fibers\n{theirs}"
            )


def main() -> None:
    first = int(sys.argv[1]) if len(sys.argv) > 1 else 0
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 12
    with tempfile.TemporaryDirectory() as scratch:
        compare(range(first, first + count), Path(scratch))


if __name__ == "__main__":
    main()
