"""Reads the API table. `api/README.md` describes its format."""

import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

ROLES = (
    *("read", "write", "update", "count", "counts", "displacements", "bytes"),
    *("datatype", "op", "comm", "group", "stream", "event"),
    *("source", "destination", "root", "tag"),
    *("new_request", "request", "requests", "status"),
    *("allocation", "release", "in", "out", "inout"),
)
INTRINSIC_CLASSES = ("barrier", "warp", "atomic", "fence", "pure")
UNSUPPORTED_KINDS = ("function", "removed", "type", "constant", "header")

# The cells that each kind of row has after its name.
_VALUE_CELLS = {
    **dict.fromkeys(("enum", "name"), 0),
    **dict.fromkeys(("prefix", "header", "type", "constant", "value", "alias", "intrinsic"), 1),
    "function": 2,
}
_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


class TableError(Exception):
    """A malformed row; the message starts with its file and line."""


@dataclass(frozen=True)
class Parameter:
    declaration: str
    name: str
    role: str
    default: str | None


@dataclass(frozen=True)
class Row:
    kind: str
    name: str
    # The first cell after the name: a type, a value, a replacement or an intrinsic's class.
    value: str = ""
    parameters: tuple[Parameter, ...] = ()
    options: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Unsupported:
    kind: str
    name: str
    advice: str


@dataclass
class Family:
    """The rows of one file."""

    name: str
    rows: list[Row] = field(default_factory=list)
    unsupported: list[Unsupported] = field(default_factory=list)

    @property
    def api(self) -> str:
        """`cuda_graph.txt` is a part of the `cuda` API, and comes with its headers."""
        return "cuda" if self.name.startswith("cuda_") and not self.of_kind("header") else self.name

    def of_kind(self, *kinds: str) -> list[Row]:
        return [row for row in self.rows if row.kind in kinds]


class Table:
    def __init__(self, families: list[Family]) -> None:
        self.families = families
        self.replacements = {
            row.name: _replacement(family, row)
            for family in families
            for row in family.of_kind(
                "type", "constant", "enum", "value", "name", "alias", "function"
            )
        }

    def rename(self, text: str) -> str:
        """Returns C text with every legacy name replaced."""
        return _IDENTIFIER.sub(lambda word: self.replacements.get(word[0], word[0]), text)


def read_table(folder: Path) -> Table:
    families = []
    seen: dict[str, str] = {}
    for path in sorted(folder.glob("*.txt")):
        family = Family(path.stem)
        for line, text in _logical_lines(path):
            place = f"{path}:{line}"
            try:
                names = _add_row(family, [cell.strip() for cell in text.split("|")])
            except ValueError as error:
                raise TableError(f"{place}: {error}") from error
            for name in names:
                if name in seen:
                    raise TableError(f"{place}: {name} already has a row at {seen[name]}")
                seen[name] = place
        families.append(family)
    return Table(families)


def _replacement(family: Family, row: Row) -> str:
    if row.kind == "alias":
        return row.value
    prefixes = [rule for rule in family.of_kind("prefix") if row.name.startswith(rule.name)]
    if not prefixes:
        raise TableError(f"{family.name}.txt: no prefix row covers {row.name}")
    rule = max(prefixes, key=lambda rule: len(rule.name))
    return rule.value + row.name.removeprefix(rule.name)


def _logical_lines(path: Path) -> Iterator[tuple[int, str]]:
    start, pending = 0, ""
    for number, text in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not text.strip() or text.startswith("#"):
            continue
        if text[0].isspace():
            pending += " " + text.strip()
            continue
        if pending:
            yield start, pending
        start, pending = number, text
    if pending:
        yield start, pending


def _add_row(family: Family, cells: list[str]) -> list[str]:
    """Adds a row to its family and returns the names that it defines."""
    kind = cells[0]
    if kind == "unsupported":
        if len(cells) != 4 or cells[1] not in UNSUPPORTED_KINDS or not cells[3]:
            raise ValueError("expected 'unsupported | KIND | NAMES | advice'")
        names = cells[2].split()
        family.unsupported += [Unsupported(cells[1], name, cells[3]) for name in names]
        return names
    if kind == "library":
        if len(cells) not in (3, 4):
            raise ValueError("expected 'library | HEADERS | our header' and optionally its options")
        names = cells[1].split()
        family.rows += [Row(kind, name, cells[2], options=_options(cells[3:])) for name in names]
        return names
    if kind not in _VALUE_CELLS:
        raise ValueError(f"unknown kind of row '{kind}'")
    required = 2 + _VALUE_CELLS[kind]
    if len(cells) not in (required, required + 1):
        raise ValueError(f"a '{kind}' row has {required} cells and optionally its options")
    value = cells[2] if required > 2 else ""
    if kind == "intrinsic" and value not in INTRINSIC_CLASSES:
        raise ValueError(f"unknown intrinsic class '{value}'")
    options = _options(cells[required:])
    parameters = _parameters(cells[3]) if kind == "function" else ()
    family.rows.append(Row(kind, cells[1], value, parameters, options))
    return [] if kind == "prefix" else [cells[1]]


def _options(cells: list[str]) -> dict[str, str]:
    words = shlex.split(" ".join(cells))
    return {key: setting for key, _, setting in (word.partition("=") for word in words)}


def _parameters(cell: str) -> tuple[Parameter, ...]:
    parameters = []
    for text in filter(None, (part.strip() for part in cell.split(","))):
        declared, _, role = (part.strip() for part in text.rpartition(":"))
        if role not in ROLES:
            raise ValueError(f"parameter '{text}' needs a role")
        declaration, _, default = (part.strip() for part in declared.partition("="))
        name = _IDENTIFIER.findall(declaration.partition("[")[0])[-1]
        parameters.append(Parameter(declaration, name, role, default or None))
    return tuple(parameters)
