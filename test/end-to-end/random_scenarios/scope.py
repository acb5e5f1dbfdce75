"""The variables of one scenario: where each lives, and the other names that reach it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TypeVar

from .program import Lines, Program

Item = TypeVar("Item")
DATATYPES = {
    "double": "MPI_DOUBLE",
    "long": "MPI_LONG",
    "int": "MPI_INT",
    "float": "MPI_FLOAT",
    "unsigned": "MPI_UNSIGNED",
}


@dataclass(eq=False)
class Variable:
    type: str
    # For an array, a pointer to its first element.
    text: str
    aliases: list[str] = field(default_factory=list)


@dataclass
class Scope:
    """An array has `n` elements, of which `g` at each end are ghosts."""

    program: Program
    random: Random
    plan: Random
    element: str
    length: int
    # How often a statement goes for what a message has just used, and how often by an alias.
    malice: float
    disguise: float
    arrays: list[Variable] = field(default_factory=list)
    scalars: list[Variable] = field(default_factory=list)
    # What the latest messages used.
    recent: list[Variable] = field(default_factory=list)
    outside: Lines = field(default_factory=list)
    members: Lines = field(default_factory=list)
    # For the arrays, which a caller may own, and for the rest.
    allocations: Lines = field(default_factory=list)
    locals: Lines = field(default_factory=list)
    releases: Lines = field(default_factory=list)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, *items: Item) -> Item:
        return self.random.choice(items)

    def agree(self, *items: Item) -> Item:
        return self.plan.choice(items)

    def choose(self, variables: Sequence[Variable]) -> Variable:
        clashes = self.chance(self.malice)
        fitting = [each for each in variables if (each in self.recent) == clashes]
        return self.random.choice(fitting or variables)

    def spell(self, variable: Variable) -> str:
        if variable.aliases and self.chance(0.5):
            return self.random.choice(variable.aliases)
        return variable.text

    def array(self) -> str:
        return self.spell(self.choose(self.arrays))

    def scalar(self) -> str:
        return self.spell(self.choose(self.scalars))

    def use(self, variable: Variable) -> str:
        self.recent.append(variable)
        return self.spell(variable)

    def buffer(self) -> str:
        """An array for a message. One always stays out of them, to leave work that is free."""
        return self.use(self.random.choice(self.arrays[:-1]))

    def local(self, type_: str, stem: str, rest: str = "") -> str:
        name = self.program.name(stem)
        self.locals.append(f"{type_} {name}{rest};")
        return name

    def check(self, call: str) -> str:
        return f"CHECK({call});" if self.chance(0.25) else f"{call};"

    def define_global(self, type_: str, name: str, rest: str = "") -> None:
        if self.chance(0.5):
            self.outside.append(f"static {type_} {name}{rest};")
        else:
            self.program.header.append(f"extern {type_} {name}{rest};")
            self.program.library.append(f"{type_} {name}{rest};")

    def add_array(self, homes: Sequence[str]) -> Variable:
        name, type_, home = self.program.name("a"), self.element, self.pick(*homes)
        text, extent = name, f"[{self.length}]"
        allocate = f"({type_} *)malloc(n * sizeof({type_}))"
        if home == "stack":
            self.allocations.append(f"{type_} {name}{extent};")
        elif home == "global":
            self.define_global(type_, name, extent)
        elif home == "heap":
            self.allocations.append(f"{type_} *{name} = {allocate};")
        elif home == "global pointer":
            self.define_global(f"{type_} *", name)
            self.allocations.append(f"{name} = {allocate};")
        elif home == "struct":
            self.allocations.append(f"struct {{ int count; {type_} *cells; }} {name};")
            self.allocations.append(f"{name}.cells = {allocate};")
            text = f"{name}.cells"
        elif home == "vector":
            self.allocations.append(f"std::vector<{type_}> {name}(n);")
            text = self.pick(f"{name}.data()", f"(&{name}[0])")
        elif home == "member":
            self.members.append(f"{type_} *{name} = new {type_}{extent};")
            self.releases.append(f"delete[] {name};")
        elif home == "member vector":
            self.members.append(f"std::vector<{type_}> {name} = std::vector<{type_}>(n);")
            text = f"{name}.data()"
        if home in ("heap", "global pointer", "struct"):
            self.releases.append(f"free({text});")
        return Variable(type_, text)

    def add_scalar(self, type_: str, may_be_member: bool) -> Variable:
        name = self.program.name("s")
        homes = ["local"] * 4 + ["global", "struct", "element", "union"]
        home = self.pick(*homes, *["member"] * 6 * may_be_member)
        variable = Variable(type_, name)
        if home == "local":
            self.locals.append(f"{type_} {name};")
        elif home == "global":
            self.define_global(type_, name)
        elif home == "member":
            self.members.append(f"{type_} {name};")
        elif home == "element":
            self.locals.append(f"{type_} {name}[2];")
            variable = Variable(type_, f"{name}[1]", [f"{name}[size > 0]"])
        else:
            self.locals.append(f"{home} {{ {type_} one, other; }} {name};")
            variable = Variable(type_, f"{name}.one", [f"{name}.other"] * (home == "union"))
        self.locals.append(f"{variable.text} = rank * 3 + {self.random.randrange(50)};")
        return variable

    def alias(self, type_: str, pointer: str, other: str) -> str:
        """Another way to say `pointer`, which on some ranks may be `other` instead."""
        name, star = self.program.name("p"), f"{type_} *"
        forms = ["copy", "global", "table", "struct", "choice", "integer", "bytes", "result", "out"]
        form = self.pick(*forms, *["reference", "lambda"] * self.program.is_cxx)
        if form == "global":
            self.define_global(star, name)
        lines, text = {
            "copy": ([f"{star}{name} = {pointer};"], name),
            "global": ([f"{name} = {pointer};"], name),
            "table": ([f"{star}{name}[2] = {{{other}, {pointer}}};"], f"{name}[size > 1]"),
            "struct": ([f"struct {{ {star}to; }} {name} = {{{pointer}}};"], f"{name}.to"),
            "choice": ([f"{star}{name} = rank % 2 ? {pointer} : {other};"], name),
            "integer": ([f"uintptr_t {name} = (uintptr_t){pointer};"], f"(({star}){name})"),
            "bytes": (
                [
                    f"{star}{name}, *{name}_from = {pointer};",
                    f"memcpy(&{name}, &{name}_from, sizeof {name});",
                ],
                name,
            ),
            "reference": ([f"{type_} &{name} = *{pointer};"], f"(&{name})"),
            "lambda": ([f"auto {name} = [&] {{ return {pointer} + 0; }};"], f"{name}()"),
        }.get(form, ([], name))
        if form == "result":
            result = self.program.call(star, [(f"{star}from", pointer)], ["return from;"])
            lines = [f"{star}{name} = {result};"]
        elif form == "out":
            bindings = [(f"{star}*to", f"&{name}"), (f"{star}from", pointer)]
            store = self.program.call("void", bindings, ["*to = from;"])
            lines = [f"{star}{name};", f"{store};"]
        self.locals += lines
        return text

    def add_aliases(self) -> None:
        for array in self.arrays:
            if self.chance(self.disguise):
                other = self.pick(*self.arrays).text
                array.aliases.append(self.alias(array.type, array.text, other))
        for scalar in self.scalars:
            if self.chance(self.disguise):
                other = self.pick(*(each for each in self.scalars if each.type == scalar.type)).text
                pointer = self.alias(scalar.type, f"&{scalar.text}", f"&{other}")
                scalar.aliases.append(f"(*{pointer})")
