"""Checks that seeded random kernels which rely on lockstep give, once migrated, the answers of an
interpreter that runs a warp's lanes in lockstep. Usage: random_lockstep.py [FIRST_SEED [COUNT]]"""

import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from commands import run

LANES, WARPS, SLICE, WORD = 32, 2, 96, 2**32


@dataclass
class Warp:
    memory: list[int]
    x: list[int] = field(default_factory=lambda: list(range(LANES)))
    k: int = 1


@dataclass
class Statement:
    text: str
    execute: Callable[[Warp, list[int]], None]


def value_of(text: str, warp: Warp, lane: int) -> int:
    """The generated expressions mean the same in C and in Python."""
    return int(eval(text, {"v": warp.memory, "x": warp.x[lane], "k": warp.k, "lane": lane})) % WORD


def assignment(index: str | None, operator: str, value: str) -> Statement:
    """To `v[index]`, or else to `x`."""

    def execute(warp: Warp, lanes: list[int]) -> None:
        target = warp.memory if index else warp.x
        updates = [(value_of(index or "lane", warp, i), value_of(value, warp, i)) for i in lanes]
        for at, new in updates:
            target[at] = (new + (target[at] if operator == "+=" else 0)) % WORD

    return Statement(f"{f'v[{index}]' if index else 'x'} {operator} {value};", execute)


def block(parts: list[Statement], layout: str) -> Statement:
    def execute(warp: Warp, lanes: list[int]) -> None:
        for part in parts:
            part.execute(warp, lanes)

    text = layout.join(part.text for part in parts)
    return Statement(text if len(parts) == 1 else f"{{{layout}{text}{layout}}}", execute)


def branch(condition: str, body: Statement) -> Statement:
    def execute(warp: Warp, lanes: list[int]) -> None:
        body.execute(warp, [lane for lane in lanes if value_of(condition, warp, lane)])

    return Statement(f"if ({condition}) {body.text}", execute)


def loop(body: Statement) -> Statement:
    def execute(warp: Warp, lanes: list[int]) -> None:
        outer = warp.k
        for k in (4, 2, 1):
            warp.k = k
            body.execute(warp, lanes)
        warp.k = outer

    return Statement(f"for (int k = 4; k > 0; k /= 2)\n{body.text}", execute)


def random_statement(rng: random.Random, depth: int) -> Statement:
    step = rng.choice([1, 2, 4, 16, 32])
    # No two lanes write one element at once.
    own = ["lane", "lane", f"lane + {step}", f"lane ^ {step}", "lane + k"]
    read = f"v[{rng.choice([*own, str(step), 'x % 64', 'lane >> 1'])}]"
    kind = rng.randrange(7 if depth else 4)
    if kind < 2:
        value = rng.choice([read, f"{read} * 3 + x", "x"])
        return assignment(rng.choice(own), rng.choice(["=", "+="]), value)
    if kind == 2:
        return assignment(None, "+=", f"{read} * 5")
    if kind == 3:
        return branch(f"lane == {step - 1}", assignment(str(rng.choice([1, 2, 4])), "=", "x"))
    parts = [random_statement(rng, depth - 1) for _ in range(rng.randint(1, 3))]
    body = block(parts, rng.choice([" ", "\n"]))
    if kind == 4:
        return loop(body)
    return branch(rng.choice([f"lane < {step}", "lane < k", "lane >= k", "x % 3", "k > 1"]), body)


def kernel(seed: int) -> tuple[str, str]:
    """Its source, and the line that it must print."""
    rng = random.Random(seed)
    # The first two statements give the reliance away.
    parts = [assignment("lane", "+=", "x"), assignment(None, "+=", "v[lane ^ 1]")]
    body = block([*parts, *(random_statement(rng, 2) for _ in range(5))], "\n")
    total = 0
    for first in range(0, WARPS * SLICE, SLICE):
        warp = Warp([i * i for i in range(first, first + SLICE)])
        body.execute(warp, list(range(LANES)))
        total += sum((2 * i + 1) * word for i, word in enumerate(warp.memory, first))
        total += sum((lane + 1) * x for lane, x in enumerate(warp.x))
    source = f"""
__global__ void kernel{seed}(unsigned *total) {{
  __shared__ unsigned s[{WARPS * SLICE}];
  for (int i = threadIdx.x; i < {WARPS * SLICE}; i += blockDim.x) s[i] = i * i;
  __syncthreads();
  volatile unsigned *v = s + threadIdx.x / 32 * {SLICE};
  const int lane = threadIdx.x % 32, k = 1;
  unsigned x = lane;
  {body.text}
  __syncthreads();
  for (int i = threadIdx.x; i < {WARPS * SLICE}; i += blockDim.x)
    atomicAdd(total, (2 * i + 1) * s[i]);
  atomicAdd(total, (lane + 1) * x);
}}"""
    return source, f"seed {seed}: {total % WORD}"


def main() -> None:
    first, count = [*map(int, sys.argv[1:]), *[0, 30][len(sys.argv) - 1 :]]
    seeds = range(first, first + count)
    sources, expected = zip(*map(kernel, seeds), strict=True)
    launches = "".join(
        f"*total = 0; kernel{seed}<<<1, {WARPS * LANES}>>>(total); cudaDeviceSynchronize();\n"
        f'printf("seed {seed}: %u\\n", *total);\n'
        for seed in seeds
    )
    host = f"\nint main() {{ unsigned *total; cudaMallocManaged(&total, 4);\n{launches}}}\n"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "random.cu").write_text("".join(sources) + host)
        run("hpc-migrate", "random.cu", "-o", "out", folder=folder)
        run("hpcm-c++", "-O1", "out/random.cu", "-o", "app", folder=folder)
        printed = run(folder / "app").stdout.splitlines()
    wrong = [line for line, wanted in zip(printed, expected, strict=True) if line != wanted]
    assert not wrong, wrong


if __name__ == "__main__":
    main()
