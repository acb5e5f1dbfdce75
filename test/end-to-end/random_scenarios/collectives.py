"""Reductions in a row, and collectives on sections of arrays."""

import re

from .computing import arithmetic, guarded, work
from .program import Lines, block, either
from .scope import DATATYPES, Scope

WORLD = "MPI_COMM_WORLD"
# What a wrapper does with `total` before it returns it.
EPILOGUES = ("total", "total", "(long)sqrt((double)total)", "(long)total % 7 + mine")


def reduction(scope: Scope, comm: str) -> Lines:
    type_ = scope.agree(*(each.type for each in scope.scalars))
    bitwise = () if type_ in ("double", "float") else ("MPI_BXOR", "MPI_LOR")
    op = scope.agree("MPI_SUM", "MPI_SUM", "MPI_SUM", "MPI_MAX", "MPI_MIN", *bitwise)
    kind = scope.agree(*["Allreduce"] * 6, "in place", "in place", "Reduce", "root", "Scan")
    rest = f"1, {DATATYPES[type_]}, {op}"
    fitting = [each for each in scope.scalars if each.type == type_]
    source = scope.choose(fitting)
    target = scope.choose([each for each in fitting if each is not source])
    scope.recent.append(target)
    # An alias could make the two buffers of one call the same.
    mine, total = source.text, target.text

    if kind == "root":
        root = f"MPI_Reduce(MPI_IN_PLACE, &{total}, {rest}, 0, {WORLD});"
        return either("rank == 0", [root], [f"MPI_Reduce(&{total}, NULL, {rest}, 0, {WORLD});"])
    if kind == "in place":
        if scope.chance(0.6):
            return [scope.check(f"MPI_Allreduce(MPI_IN_PLACE, &{total}, {rest}, {comm})")]
        body = [scope.check(f"MPI_Allreduce(MPI_IN_PLACE, value, {rest}, {comm})")]
        bindings = [(f"{type_} *value", f"&{scope.spell(target)}")]
        return [f"{scope.program.call('void', bindings, body)};"]

    rest += f", 0, {comm}" if kind == "Reduce" else f", {comm}"
    form = scope.pick("direct", "direct", "direct", "returns", "stores", "dot")
    if form == "direct":
        return [scope.check(f"MPI_{kind}(&{mine}, &{total}, {rest})")]
    mine, total = scope.spell(source), scope.spell(target)
    if form == "stores":
        body = [scope.check(f"MPI_{kind}(&mine, total, {rest})")]
        body += ["*total += 1;"] * scope.chance(0.3)
        bindings = [(f"{type_} mine", mine), (f"{type_} *total", f"&{total}")]
        return [f"{scope.program.call('void', bindings, body)};"]
    bindings = [(f"{type_} mine", mine)]
    body = [f"{type_} total = 0;"]
    if form == "dot":
        bindings = [(f"const {scope.element} *x", scope.array()), ("int n", "n")]
        body += ["long sum = 0;", "for (int i = 0; i < n; i++)", "  sum += x[i] * (i % 5);"]
        body += [f"{type_} mine = sum % 101;"]
    body += [scope.check(f"MPI_{kind}(&mine, &total, {rest})"), f"return {scope.pick(*EPILOGUES)};"]
    value = scope.program.call(type_, bindings, body)
    return [scope.pick(f"{total} = {value};", f"{total} = {value};", f"MIX({value});")]


def rounded_sums(scope: Scope, comm: str) -> Lines:
    """With a `fraction` other than 1, the bits of these show the order of the additions."""
    names = [scope.local("double", "r") for _ in range(2)]
    lines = [f"{name} = (rank * rank * 37 + step + {name[1:]}) * fraction;" for name in names]
    lines += [
        f"MPI_Allreduce(MPI_IN_PLACE, &{name}, 1, MPI_DOUBLE, MPI_SUM, {comm});" for name in names
    ]
    return lines + [f"MIX(fmod({name}, 1) * 0x1p60 + {name});" for name in names]


def located(scope: Scope, comm: str) -> Lines:
    pair = scope.local("struct { double value; int where; }", "best")
    return [
        f"{pair}.value = {scope.scalar()};",
        f"{pair}.where = rank;",
        f"MPI_Allreduce(MPI_IN_PLACE, &{pair}, 1, MPI_DOUBLE_INT, MPI_MAXLOC, {comm});",
        *reduction(scope, comm),
        f"MIX({pair}.value + {pair}.where);",
    ]


def own_operation(scope: Scope, comm: str) -> Lines:
    """The operation reads a variable that changes after the call."""
    name = scope.local("long", "m")
    return [
        f"{name} = 60 + rank + step;",
        f"MPI_Allreduce(MPI_IN_PLACE, &{name}, 1, MPI_LONG, modular_sum, {comm});",
        "modulus = 70 + (modulus + 7) % 20;",
        *reduction(scope, comm),
        f"MIX({name});",
    ]


def reductions(scope: Scope) -> Lines:
    comm = scope.agree(WORLD, WORLD, WORLD, "twin", "half")
    lines: Lines = []
    for _ in range(scope.agree(2, 2, 3)):
        make = scope.agree(*[reduction] * 12, rounded_sums, located, own_operation)
        lines += make(scope, scope.agree(*[comm] * 7, "twin"))
        if scope.chance(0.35):
            lines += guarded(scope, arithmetic(scope)) if scope.chance(0.7) else work(scope)
    return lines


def collective(scope: Scope) -> Lines:
    """Each fills ghosts. A quarter of them is a share that up to four ranks have room for."""
    type_, root = DATATYPES[scope.element], scope.agree("0", "size - 1")
    shares = f"from + g, g / 4, {type_}, to, g / 4, {type_}"
    call = scope.agree(
        f"MPI_Bcast(to, g, {type_}, {root}, {WORLD})",
        f"MPI_Bcast(to + n - g, g, {type_}, {root}, twin)",
        f"MPI_Gather({shares}, {root}, {WORLD})",
        f"MPI_Scatter({shares}, {root}, {WORLD})",
        f"MPI_Allgather({shares}, {WORLD})",
        f"MPI_Alltoall({shares}, {WORLD})",
        f"MPI_Allreduce(from + g, to + n - g, g, {type_}, MPI_SUM, {WORLD})",
        f"MPI_Reduce(from + g, to, g, {type_}, MPI_MAX, {root}, {WORLD})",
    )
    source, target = scope.buffer(), scope.buffer()
    if scope.chance(0.3):
        bindings = [(f"{scope.element} *from", source), (f"{scope.element} *to", target)]
        bindings += [("int n", "n"), ("int g", "g")]
        return [f"{scope.program.call('void', bindings, [scope.check(call)])};"]
    names = {"from": source, "to": target}
    return [scope.check(re.sub(r"\b(to|from)\b", lambda name: names[name[0]], call))]


def counted_gather(scope: Scope) -> Lines:
    """The call also reads its arrays of counts, which change once it has returned."""
    counts, starts = (scope.local("int", stem, "[4]") for stem in ("counts", "starts"))
    type_ = DATATYPES[scope.element]
    sent = f"{scope.buffer()} + g, 1, {type_}"
    return [
        *block("for (int i = 0; i < 4; i++)", [f"{counts}[i] = 1;", f"{starts}[i] = 3 - i;"]),
        f"MPI_Allgatherv({sent}, {scope.buffer()}, {counts}, {starts}, {type_}, {WORLD});",
        *[f"{starts}[0] = {starts}[1] = 0;"] * scope.chance(0.5),
    ]
