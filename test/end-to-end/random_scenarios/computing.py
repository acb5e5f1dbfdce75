"""Statements that make no message, and that may or may not touch the buffers of one."""

from .program import Lines, block
from .scope import Scope

# Where the sections of messages end, and one element to each side.
MARGINS = ("1", "g - 1", "g", "g", "g + 1", "2 * g - 2", "2 * g - 1", "2 * g", "2 * g", "2 * g + 1")


def loop(scope: Scope, first: str, end: str, statement: str) -> Lines:
    head = scope.pick(
        *[f"for (int i = {first}; i < {end}; i++)"] * 4,
        f"for (int i = {first}; i <= {end} - 1; ++i)",
        f"for (int i = {end} - 1; i >= {first}; i--)",
        f"for (long i = {first}; i != {end}; i += 1)",
        f"for (int j = 0, i = {first}; j < {end} - ({first}); j++, i++)",
    )
    return [head, f"  {statement}"]


def sweep(scope: Scope, first: str, end: str, reach: int = 1) -> Lines:
    """Touches the indices from `first` up to `end`, and reads up to `reach` beyond."""
    if scope.chance(0.25):
        # The wrapper's own variables have the names that the scope's have.
        type_ = scope.element
        bindings = [(f"{type_} *to", scope.array()), (f"const {type_} *from", scope.array())]
        body = ["for (int i = first; i < end; i++)", "  to[i] = (long)(to[i] + from[i] + 1) % 101;"]
        bindings += [("int first", first), ("int end", end)]
        return [f"{scope.program.call('void', bindings, body)};"]
    to, source = scope.array(), scope.array()
    statement = scope.pick(
        f"MIX({source}[i]);",
        f"{to}[i] = (long)({to}[i] * 3 + step + 1) % 101;",
        f"{to}[i] = (i + step + rank) % 101;",
        f"{to}[i] = (long)({source}[i - {reach}] + {source}[i + {reach}] + 1) % 101;",
        f"{to}[i] = (long)({source}[n - 1 - i] + {scope.scalar()}) % 101;",
    )
    return loop(scope, first, end, statement)


def library_call(scope: Scope, first: str, end: str) -> Lines:
    to, source, count = scope.array(), scope.array(), f"({end} - ({first}))"
    bytes_ = f"{count} * sizeof({scope.element})"
    forms = [
        [f"memmove({to} + {first}, {source} + {first}, {bytes_});"],
        [f"memset({to} + {first}, 0, {bytes_});"],
        [f"for ({scope.element} *at = {source} + {first}; at < {source} + {end}; at++)"]
        + ["  MIX(*at);"],
        [f"for (size_t i = 0; i < {bytes_}; i++)"]
        + [f"  MIX(((const unsigned char *)({source} + {first}))[i]);"],
    ]
    if scope.program.is_cxx:
        guard = f"auto guard = at_exit([&] {{ MIX({source}[{first}]); }});"
        forms += [
            [f"MIX(std::accumulate({source} + {first}, {source} + {end}, 0L));"],
            [f"std::reverse({to} + {first}, {to} + {end});"],
            block("", [guard, *sweep(scope, first, end)]),
        ]
    return scope.pick(*forms)


def arithmetic(scope: Scope) -> Lines:
    index = scope.pick("0", "g - 1", "g", "n / 2", "n - g - 1", "n - g", "n - 1", "step % g")
    form = scope.pick("scalars", "scalars", "read", "load", "store")
    if form == "read":
        return [f"MIX({scope.scalar()});"]
    if form == "store":
        return [f"{scope.array()}[{index}] = (long)({scope.scalar()} + 1) % 101;"]
    source = scope.scalar() if form == "scalars" else f"{scope.array()}[{index}]"
    return [f"{scope.scalar()} = (long)({source} + step + rank + 1) % 101;"]


def plain_work(scope: Scope) -> Lines:
    first, end = scope.pick(*MARGINS), f"n - ({scope.pick(*MARGINS)})"
    form = scope.pick(*["sweep"] * 6, "library", "arithmetic", "arithmetic")
    if form == "arithmetic":
        return arithmetic(scope)
    return sweep(scope, first, end) if form == "sweep" else library_call(scope, first, end)


def guarded(scope: Scope, lines: Lines) -> Lines:
    """Often as they are. The tree is migrated without VARIANT, and at times built with it."""
    form = scope.pick(*["plain"] * 14, "rank", "step", "ifdef", "else", "goto", "switch")
    if form == "ifdef":
        return ["#ifdef VARIANT", *lines, "#endif"]
    if form == "else":
        return ["#ifndef VARIANT", "MIX(step);", "#else", *lines, "#endif"]
    if form == "goto":
        label = scope.program.name("skip")
        return ["if (rank == 1)", f"  goto {label};", *block("", lines), f"{label}:;"]
    if form == "switch":
        return block(
            "switch ((rank + step) % 3)", ["case 0:", "  break;", *block("default:", lines)]
        )
    if form == "plain":
        return lines
    return block("if (rank % 2 == 0)" if form == "rank" else "if (step == 1)", lines)


def work(scope: Scope) -> Lines:
    return guarded(scope, plain_work(scope))


def work_in_flight(scope: Scope) -> Lines:
    """What may come between the start of a halo's messages and the wait for them."""
    return sweep(scope, "2 * g", "n - 2 * g", reach=0) if scope.chance(0.4) else []
