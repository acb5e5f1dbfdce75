"""Puts statements together into scenarios: functions that return a digest of all they saw."""

import random
from collections.abc import Callable
from dataclasses import dataclass

from . import collectives, copies, exchanges
from .computing import work
from .program import Lines, Program, block, either
from .scope import DATATYPES, Scope, Variable

Phrase = Callable[[Scope], Lines]
HOMES = ("stack", "stack", "heap", "heap", "global", "global pointer", "struct")
# With the last, messages are too long to go eagerly.
LENGTHS = (32, 32, 64, 256, 256, 16384)


@dataclass(frozen=True)
class Kind:
    language: str
    has_wildcards: bool = False
    has_handler: bool = False


# Seeds take these in turn.
KINDS = (
    Kind("cu"),
    Kind("cpp"),
    Kind("c"),
    Kind("c", has_wildcards=True),
    Kind("c", has_handler=True),
    Kind("cu"),
    Kind("cpp"),
    Kind("c"),
    Kind("cpp", has_wildcards=True),
)


def phrases(program: Program) -> list[Phrase]:
    found: list[Phrase] = []
    found += [collectives.reductions] * 7 + [exchanges.halo] * 5
    found += [collectives.collective, exchanges.posted_halo] * 2
    found += [exchanges.packed_halo, exchanges.strided, exchanges.relay, exchanges.sized]
    found += [collectives.counted_gather]
    found += [exchanges.race] * 10 * program.has_wildcards
    return found + [exchanges.truncated] * 6 * program.has_handler


def from_two_texts(scope: Scope, phrase: Phrase) -> Lines:
    """Ranks make the same messages from different code, of which one may be rewritten."""
    state = scope.plan.getstate()
    first = phrase(scope) + work(scope)
    scope.plan.setstate(state)
    condition = scope.pick("rank % 2", "rank == 0", "rank == size - 1")
    return either(condition, first, phrase(scope) + work(scope))


def early_exit(scope: Scope, ending: Lines, is_last: bool) -> Lines:
    """Ranks may part ways only where no message of the step is left."""
    if is_last and scope.chance(0.5):
        return ["if ((rank + step) % 2)", "  continue;"]
    ways = ["break;", "continue;", "goto done;", "return digest;"]
    way = scope.pick(*ways, *["throw 1;"] * scope.program.is_cxx)
    if way == "goto done;" and "done:;" not in ending:
        ending.insert(0, "done:;")
    if scope.chance(0.7):
        return [f"if (step == {scope.pick(1, 2)})", f"  {way}"]
    vote = scope.local("int", "vote")
    return [
        f"{vote} = step > 0 && rank == 1;",
        f"MPI_Allreduce(MPI_IN_PLACE, &{vote}, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);",
        f"if ({vote})",
        f"  {way}",
    ]


def swapped_pointers(scope: Scope) -> Lines:
    """Two arrays go by pointers that change places, while their aliases stay."""
    pair = scope.random.sample(scope.arrays, 2)
    for array in pair:
        array.aliases += [array.text] * scope.chance(0.3)
        array.text = scope.local(f"{array.type} *", "q", f" = {array.text}")
    one, other = (array.text for array in pair)
    if scope.program.is_cxx and scope.chance(0.5):
        return [f"std::swap({one}, {other});"]
    return [f"{scope.element} *spare = {one};", f"{one} = {other};", f"{other} = spare;"]


def steps(scope: Scope, has_device: bool) -> Lines:
    """The loop, with the declarations before it and the digest after it."""
    scope.add_aliases()
    device = copies.Device(scope) if has_device else None
    body = swapped_pointers(scope) if scope.chance(0.2) else []
    # Sums would otherwise grow from step to step.
    body += [f"{each.text} = (long)({each.text} + step) % 101;" for each in scope.scalars]
    ending = [f"MIX({each.text});" for each in scope.scalars] + (device.ending() if device else [])
    for remaining in reversed(range(scope.pick(1, 1, 2, 2, 3))):
        scope.recent = scope.recent[-1:]
        phrase = scope.pick(*phrases(scope.program))
        if device and scope.chance(0.85):
            body += scope.pick(device.staged, device.repeated)()
        else:
            body += from_two_texts(scope, phrase) if scope.chance(0.15) else phrase(scope)
        for _ in range(scope.pick(0, 1) if device else scope.pick(1, 2, 2)):
            if scope.chance(0.08):
                body += early_exit(scope, ending, is_last=False)
            body += work(scope)
        if remaining == 0 and scope.chance(0.1):
            body += early_exit(scope, ending, is_last=True) + work(scope)
    # New values in every step, so that a stale buffer differs from a fresh one.
    body = [*refresh(scope), *body] if scope.chance(0.7) else body
    loop = block(f"for (int step = 0; step < {scope.pick('3', '3', '4', 'size')}; step++)", body)
    if any(line.strip() == "throw 1;" for line in loop):
        loop = block("try", loop) + block("catch (int)", digests(scope.arrays[:1]))
    return [*scope.locals, *loop, *ending]


def refresh(scope: Scope) -> Lines:
    cells = scope.arrays[0].text
    return ["for (int i = 0; i < n; i++)", f"  {cells}[i] = (long)({cells}[i] + i + rank) % 101;"]


def fills(scope: Scope) -> Lines:
    values = [
        f"{each.text}[i] = (i * {scope.pick(3, 5, 7)} + rank * 11 + {index}) % 101;"
        for index, each in enumerate(scope.arrays)
    ]
    return block("for (int i = 0; i < n; i++)", values)


def digests(arrays: list[Variable]) -> Lines:
    return block("for (int i = 0; i < n; i++)", [f"MIX({each.text}[i]);" for each in arrays])


def through_parameters(scope: Scope, name: str, has_device: bool) -> Lines:
    """The loop is a function of its own, and some callers give it one array twice."""
    owned = [each.text for each in scope.arrays]
    scope.arrays = [Variable(scope.element, f"x{index}") for index in range(len(owned))]
    calls = [owned]
    if not has_device and scope.chance(scope.malice):
        calls.append([scope.pick(*owned[:2]) for _ in owned])
    is_restricted = len(calls) == 1 and not scope.disguise and scope.chance(0.5)
    star = "*__restrict__ " if is_restricted else "*"
    parameters = [f"{scope.element} {star}{each.text}" for each in scope.arrays]
    # The device's buffers on the stack need a constant length.
    sizes = [f"const int n = {scope.length}, g = n / 8;", "(void)g;"] if has_device else []
    parameters += [] if sizes else ["int n", "int g"]
    body = [*sizes, "unsigned long digest = 0;", *steps(scope, has_device), "return digest;"]
    head = f"{scope.pick('static ', '')}unsigned long {name}_steps({', '.join(parameters)})"
    scope.outside += block(head, body)
    return [f"MIX({name}_steps({', '.join(call + ['n', 'g'] * (not sizes))}));" for call in calls]


def add_scenario(program: Program, seed: str) -> None:
    chance = random.Random(seed)
    has_device = program.language == "cu" and chance.random() < 0.9
    scope = Scope(
        program,
        chance,
        plan=random.Random(f"plan of {seed}"),
        element="double" if has_device else chance.choice(["double", "double", "long"]),
        length=chance.choice(LENGTHS[:-1] if has_device else LENGTHS),
        malice=chance.choice([0.0, 0.3, 0.6]),
        disguise=chance.choice([0.0, 0.0, 0.3, 0.7]),
    )
    name = f"scenario_{len(program.scenarios)}"
    form = scope.pick("whole", "whole", "parameters", *["class"] * program.is_cxx)
    homes = [*HOMES, *["vector"] * 3 * program.is_cxx]
    homes = ["member", "member vector"] if form == "class" else homes
    scope.arrays = [scope.add_array(homes) for _ in range(scope.pick(3, 4))]
    for type_ in chance.sample(sorted(DATATYPES), scope.pick(1, 2)):
        scope.scalars += [scope.add_scalar(type_, form == "class") for _ in range(4)]

    sizes = f"const int n = {scope.length}, g = n / 8;"
    start, end = [*scope.allocations, *fills(scope)], [*digests(scope.arrays), *scope.releases]
    if form == "parameters":
        middle = through_parameters(scope, name, has_device)
    else:
        middle = steps(scope, has_device)
    body = ["(void)g;", "unsigned long digest = 0;", *start, *middle, *end, "return digest;"]
    if form == "class":
        members = [f"static constexpr {sizes[6:]}", *scope.members]
        definition = block(f"struct {name.title()}", members + block("unsigned long run()", body))
        scope.outside += [*definition[:-1], "};"]
        body = [f"return {name.title()}().run();"]
    else:
        body = [sizes, *body]
    program.scenarios[name] = [*scope.outside, *block(f"unsigned long {name}(void)", body)]


def generate(seed: int, scenarios: int) -> Program:
    kind = KINDS[seed % len(KINDS)]
    program = Program(random.Random(seed), kind.language, kind.has_wildcards, kind.has_handler)
    if kind.language == "cu":
        copies.prepare(program)
    for index in range(scenarios):
        add_scenario(program, f"{seed} {index}")
    return program
