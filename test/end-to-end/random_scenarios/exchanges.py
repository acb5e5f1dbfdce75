"""Messages between neighbours, none of which needs buffering."""

from dataclasses import dataclass

from .computing import work, work_in_flight
from .program import Lines, block, either
from .scope import DATATYPES, Scope


@dataclass
class Shift:
    """Every rank sends one way, and receives from the other."""

    to: str
    source: str
    tag: int
    comm: str
    sent_count: str = "g"
    count: str = "g"
    datatype: str = ""

    def lines(self, scope: Scope, sent: str, filled: str, status: str, own: Lines) -> Lines:
        """`own` gets the declarations that the calls need."""
        tag = "MPI_ANY_TAG" if scope.program.has_wildcards and scope.chance(0.3) else self.tag
        send = f"{sent}, {self.sent_count}, {self.datatype}, {self.to}, {self.tag}"
        receive = f"{filled}, {self.count}, {self.datatype}, {self.source}, {tag}, {self.comm}"
        form = scope.pick("Sendrecv", "Sendrecv", "Sendrecv", "parity", "Irecv", "Isend")
        if form == "Sendrecv":
            return [scope.check(f"MPI_Sendrecv({send}, {receive}, {status})")]
        sending = scope.check(f"MPI_Send({send}, {self.comm})")
        receiving = scope.check(f"MPI_Recv({receive}, {status})")
        if form == "parity":
            return either("rank % 2 == 0", [sending, receiving], [receiving, sending])
        request = f"request{len(own)}" if own is not scope.locals else scope.program.name("request")
        own.append(f"MPI_Request {request};")
        if form == "Irecv":
            wait = f"MPI_Wait(&{request}, {status});"
            return [f"MPI_Irecv({receive}, &{request});", sending, wait]
        wait = f"MPI_Wait(&{request}, MPI_STATUS_IGNORE);"
        return [f"MPI_Isend({send}, {self.comm}, &{request});", receiving, wait]


def shifts(scope: Scope) -> tuple[Shift, Shift]:
    """Upwards and downwards, on a ring or on a line that ends in MPI_PROC_NULL."""
    low, high = scope.agree(("left", "right"), ("below", "above"))
    comm, tag = scope.agree("MPI_COMM_WORLD", "MPI_COMM_WORLD", "twin"), scope.agree(0, 2)
    sent, type_ = scope.agree("g", "g", "g", "g - 1", "1"), DATATYPES[scope.element]
    return (
        Shift(high, low, tag, comm, sent, datatype=type_),
        Shift(low, high, tag + 1, comm, sent, datatype=type_),
    )


def count_of(status: str, datatype: str, count: str) -> str:
    return f"MPI_Get_count(&{status}, {datatype}, &{count});"


def halo(scope: Scope) -> Lines:
    upwards, downwards = shifts(scope)
    steps = [(upwards, "{} + n - 2 * g", "{}"), (downwards, "{} + g", "{} + n - g")]
    steps = scope.agree(steps, steps, steps[:1], steps[1:])
    source = scope.buffer()
    target = source if scope.chance(0.5) else scope.buffer()
    status_use = scope.pick("ignored", "ignored", "unread", "read")
    is_wrapped = scope.chance(0.4)
    own: Lines = [] if is_wrapped else scope.locals
    status, count = "status", "count"
    if not is_wrapped:
        status, count = scope.program.name(status), scope.program.name(count)
    own += [f"MPI_Status {status};"] * (status_use != "ignored")
    own += [f"int {count};"] * (status_use == "read")

    lines: Lines = []
    for shift, sent, filled in steps:
        sent = sent.format("from" if is_wrapped else source)
        filled = filled.format("to" if is_wrapped else target)
        pointer = "MPI_STATUS_IGNORE" if status_use == "ignored" else f"&{status}"
        lines += shift.lines(scope, sent, filled, pointer, own)
    reading = [count_of(status, upwards.datatype, count)] * (status_use == "read")
    if not is_wrapped:
        tag = f"MIX({count} + ({status}.MPI_TAG == {steps[-1][0].tag}));"
        return lines + (work(scope) + reading + [tag] if reading else [])
    bindings = [(f"{scope.element} *from", source), (f"{scope.element} *to", target)]
    bindings += [("int n", "n"), ("int g", "g")]
    if not reading:
        return [f"{scope.program.call('void', bindings, own + lines)};"]
    call = scope.program.call("int", bindings, [*own, *lines, *reading, "return count;"])
    result = scope.local("int", "got")
    return [f"{result} = {call};", *work(scope), f"MIX({result});"]


def posted_halo(scope: Scope) -> Lines:
    upwards, downwards = shifts(scope)
    is_wrapped, array = scope.chance(0.4), scope.buffer()
    cells = "cells" if is_wrapped else array
    requests = "requests" if is_wrapped else scope.local("MPI_Request", "requests", "[4]")
    lines = [
        f"MPI_Irecv({cells} + {start}, g, {shift.datatype}, {shift.source}, {shift.tag},"
        f" {shift.comm}, &{requests}[{index}]);"
        for index, (shift, start) in enumerate([(upwards, "0"), (downwards, "n - g")])
    ]
    lines += [
        f"MPI_Isend({cells} + {start}, {shift.sent_count}, {shift.datatype}, {shift.to},"
        f" {shift.tag}, {shift.comm}, &{requests}[{index}]);"
        for index, (shift, start) in enumerate([(upwards, "n - 2 * g"), (downwards, "g")], 2)
    ]
    wait = scope.pick(
        *[[scope.check(f"MPI_Waitall(4, {requests}, MPI_STATUSES_IGNORE)")]] * 3,
        ["for (int i = 0; i < 4; i++)", f"  MPI_Wait(&{requests}[i], MPI_STATUS_IGNORE);"],
    )
    if is_wrapped:
        bindings = [(f"{scope.element} *cells", array), ("int n", "n"), ("int g", "g")]
        body = ["MPI_Request requests[4];", *lines, *wait]
        return [f"{scope.program.call('void', bindings, body)};"]
    lines += work_in_flight(scope)
    if scope.chance(0.7):
        return lines + wait + [f"MIX({requests}[0] == MPI_REQUEST_NULL);"] * scope.chance(0.2)
    statuses = scope.local("MPI_Status", "statuses", "[4]")
    count = scope.local("int", "count")
    lines += [f"MPI_Waitall(4, {requests}, {statuses});", *work(scope)]
    return [*lines, count_of(f"{statuses}[1]", upwards.datatype, count), f"MIX({count});"]


def packed_halo(scope: Scope) -> Lines:
    """A wrapper whose buffers are its own, and which unpacks one when it has come."""
    shift, type_ = shifts(scope)[0], scope.element
    room = f"[{scope.length // 8}]"
    home = scope.pick("stack", "static", "heap")
    own = {
        "stack": [f"{type_} out{room}, in{room};"],
        "static": [f"static {type_} out{room}, in{room};"],
        "heap": [f"{type_} *out = ({type_} *)malloc(2 * g * sizeof *out), *in = out + g;"],
    }[home]
    lines = block("for (int i = 0; i < g; i++)", ["out[i] = cells[g + 2 * i];", "in[i] = 0;"])
    lines += shift.lines(scope, "out", "in", "MPI_STATUS_IGNORE", own)
    lines += ["for (int i = 0; i < g; i++)", "  cells[i] = in[g - 1 - i];"]
    lines += ["free(out);"] * (home == "heap")
    bindings = [(f"{type_} *cells", scope.buffer()), ("int g", "g")]
    return [f"{scope.program.call('void', bindings, own + lines)};"]


def strided(scope: Scope) -> Lines:
    """The datatype reaches about twice as far as its size."""
    shift, type_ = shifts(scope)[0], scope.local("MPI_Datatype", "strided")
    lines = [
        f"MPI_Type_vector(g, 1, 2, {shift.datatype}, &{type_});",
        f"MPI_Type_commit(&{type_});",
    ]
    shift.sent_count, shift.count, shift.datatype = "1", "1", type_
    sent = f"{scope.buffer()} + n - 2 * g"
    lines += shift.lines(scope, sent, scope.buffer(), "MPI_STATUS_IGNORE", scope.locals)
    return [*lines, *(work(scope) if scope.chance(0.7) else []), f"MPI_Type_free(&{type_});"]


def relay(scope: Scope) -> Lines:
    """Each rank passes on what it has just received, or what lies one element further."""
    cells, type_ = scope.buffer(), DATATYPES[scope.element]
    start = scope.pick("0", "g - 1", "g")
    return [
        f"MPI_Recv({cells}, g, {type_}, below, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
        f"MPI_Send({cells} + {start}, g, {type_}, above, 5, MPI_COMM_WORLD);",
    ]


def sized(scope: Scope) -> Lines:
    """One message gives the count of the next."""
    mine, theirs = scope.local("int", "mine"), scope.local("int", "theirs")
    first = Shift("right", "left", 6, "MPI_COMM_WORLD", "1", "1", "MPI_INT")
    second = Shift("right", "left", 6, "MPI_COMM_WORLD", mine, theirs, DATATYPES[scope.element])
    ignore = "MPI_STATUS_IGNORE"
    return [
        f"{mine} = 1 + (rank + step) % g;",
        f"{theirs} = 0;",
        *first.lines(scope, f"&{mine}", f"&{theirs}", ignore, scope.locals),
        *second.lines(scope, f"{scope.buffer()} + g", scope.buffer(), ignore, scope.locals),
    ]


def race(scope: Scope) -> Lines:
    """Only causality keeps the last rank's message from overtaking the slow one of rank 1."""
    tag = "9, MPI_COMM_WORLD"
    first, second, token = (scope.local("int", "v", " = 0") for _ in range(3))
    one, other = (scope.local("const int", "w", f" = {value}") for value in (11, 22))
    ignore = "MPI_STATUS_IGNORE"
    receive = f"1, MPI_INT, MPI_ANY_SOURCE, {tag}, {ignore});"
    early = [f"MPI_Recv(&{first}, {receive}"]
    if scope.chance(0.3):
        probe = f"MPI_Iprobe(size - 1, {tag}, &{second}, {ignore});"
        early += ["usleep(1000);", probe, f"MIX({second});"]
    # Without the barrier, rank 1 could send while rank 0 is still in the last race.
    lines = ["MPI_Barrier(MPI_COMM_WORLD);"]
    lines += block("if (rank == 1)", ["usleep(1000);", f"MPI_Send(&{one}, 1, MPI_INT, 0, {tag});"])
    late = [f"MPI_Send(&{other}, 1, MPI_INT, 0, {tag});"]
    order = scope.agree("token", "token", "Barrier", "Allreduce")
    if order == "token":
        early += [f"MPI_Send(&{token}, 1, MPI_INT, size - 1, 7, twin);"]
        late = [f"MPI_Recv(&{token}, 1, MPI_INT, 0, 7, twin, {ignore});", *late]
    lines += block("if (rank == 0)", early)
    if order == "Barrier":
        lines += ["MPI_Barrier(twin);"]
    elif order == "Allreduce":
        lines += [f"MPI_Allreduce(MPI_IN_PLACE, &{token}, 1, MPI_INT, MPI_MAX, twin);"]
    lines += either("rank == size - 1", late, [f"if (rank == 0) MPI_Recv(&{second}, {receive}"])
    return [*lines, *work(scope), f"MIX({first} * 100 + {second});"]


def truncated(scope: Scope) -> Lines:
    """A failure that the program survives, and sees by the result or by its handler."""
    sent = scope.local("const int", "long_one", "[2] = {1, 2}")
    filled, code = scope.local("int", "short_one"), scope.local("int", "code", " = 0")
    call = (
        f"MPI_Sendrecv({sent}, 1 + step % 2, MPI_INT, right, 8, &{filled}, 1, MPI_INT, left, 8,"
        " twin, MPI_STATUS_IGNORE);"
    )
    return [
        scope.pick(call, f"{code} = {call}"),
        *work(scope),
        f"MIX(failures * 2 + ({code} != MPI_SUCCESS));",
    ]
