"""Every small change that `scripts.mutate` can make to a module, and the definitions that each one affects.

Strings, annotations, decorators, assertions, log messages and zip's `strict` are left alone.
"""

import ast
import copy
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

SOURCE = Path("lib/lexitag").resolve()

Name = tuple[Path, str]
"""A module's file, and a name at its top level. The empty name stands for its bare statements."""

_OPERATORS: dict[type, tuple[type, ...]] = {
    **{ast.Add: (ast.Sub,), ast.Sub: (ast.Add,), ast.Mult: (ast.Div,), ast.Div: (ast.Mult,), ast.Pow: (ast.Mult,)},
    **{ast.FloorDiv: (ast.Mod,), ast.Mod: (ast.FloorDiv,), ast.LShift: (ast.RShift,), ast.RShift: (ast.LShift,)},
    **{ast.BitAnd: (ast.BitOr,), ast.BitOr: (ast.BitAnd,), ast.BitXor: (ast.BitOr,), ast.And: (ast.Or,)},
    **{ast.Or: (ast.And,), ast.Eq: (ast.NotEq,), ast.NotEq: (ast.Eq,), ast.Is: (ast.IsNot,), ast.IsNot: (ast.Is,)},
    **{ast.In: (ast.NotIn,), ast.NotIn: (ast.In,), ast.Lt: (ast.LtE, ast.GtE), ast.LtE: (ast.Lt, ast.Gt)},
    **{ast.Gt: (ast.GtE, ast.LtE), ast.GtE: (ast.Gt, ast.Lt)},
}
_OPPOSITES = {"min": "max", "minimum": "maximum", "argmin": "argmax", "any": "all", "startswith": "endswith"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_COMPILERS = {"kernel", "register_jitable", "intrinsic"}


class Mutant(NamedTuple):
    path: Path
    original: Any
    replacement: ast.AST
    lines: range
    """From the start of its statement to its own end."""
    owner: Name
    in_function: bool

    def tree(self) -> ast.Module:
        """The whole module, with the change."""
        replacement = ast.copy_location(copy.deepcopy(self.replacement), self.original)
        return ast.fix_missing_locations(copy.deepcopy(_parsed(self.path), {id(self.original): replacement}))

    def __str__(self) -> str:
        before, after = (ast.unparse(node).partition("\n")[0][:90] for node in (self.original, self.replacement))
        return f"{self.path.relative_to(SOURCE)}:{self.original.lineno}:{self.original.col_offset}: {before} -> {after}"


class Definition(NamedTuple):
    lines: range
    uses: set[Name]
    compiled: bool
    is_value: bool


@cache
def _parsed(path: Path) -> ast.Module:
    return ast.parse(path.read_text(encoding="utf-8"))


def _changed(node: ast.AST, **fields: Any) -> ast.AST:
    return type(node)(**dict(ast.iter_fields(node)) | fields)


def _replacements(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.BinOp(op=op) | ast.AugAssign(op=op) | ast.BoolOp(op=op):
            yield from (_changed(node, op=other()) for other in _OPERATORS.get(type(op), ()))
        case ast.Compare(ops=ops):
            for place, op in enumerate(ops):
                for other in _OPERATORS[type(op)]:
                    yield _changed(node, ops=[*ops[:place], other(), *ops[place + 1 :]])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(value=int(value)):
            yield ast.Constant(value + 1)
        case ast.Constant(value=float(value)):
            yield ast.Constant(2 * value or 1.0)
        case ast.Call(func=ast.Name(id=name)) if name in _OPPOSITES:
            yield _changed(node, func=_changed(node.func, id=_OPPOSITES[name]))
        case ast.Call(func=ast.Attribute(attr=name)) if name in _OPPOSITES:
            yield _changed(node, func=_changed(node.func, attr=_OPPOSITES[name]))
        case ast.If(test=test) | ast.IfExp(test=test) if not isinstance(test, ast.Compare | ast.UnaryOp):
            yield _changed(node, test=ast.UnaryOp(ast.Not(), test))
        case ast.Expr(value=ast.Call()) | ast.Assign(targets=[ast.Subscript()]) | ast.Raise():
            yield ast.Pass()
        case ast.Break():
            yield ast.Continue()
        case ast.Continue():
            yield ast.Break()


def _is_left_alone(node: ast.AST) -> bool:
    match node:
        case ast.Assert() | ast.keyword(arg="strict") | ast.If(test=ast.Name(id="TYPE_CHECKING")):
            return True
        case ast.Expr(value=ast.Call(func=ast.Attribute(value=ast.Name(id="log")))):
            return True
    return False


def _names_of(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.AnnAssign(target=ast.Name(id=name)):
            return [name]
        case ast.Assign(targets=[target]):
            return [node.id for node in ast.walk(target) if isinstance(node, ast.Name)]
    return []


def mutants_of(path: Path) -> Iterator[Mutant]:
    def visit(node: Any, statement: ast.stmt, owner: Name, in_function: bool) -> Iterator[Mutant]:
        if _is_left_alone(node):
            return
        statement = node if isinstance(node, ast.stmt) else statement
        for replacement in _replacements(node):
            yield Mutant(path, node, replacement, range(statement.lineno, node.end_lineno + 1), owner, in_function)
        for field, value in ast.iter_fields(node):
            inside = in_function or (isinstance(node, ast.FunctionDef) and field == "body")
            for child in value if isinstance(value, list) else [value]:
                if isinstance(child, ast.AST) and field not in ("annotation", "returns", "decorator_list"):
                    yield from visit(child, statement, owner, inside)

    for top in _parsed(path).body:
        yield from visit(top, top, (path, next(iter(_names_of(top)), "")), False)


@cache
def definitions() -> dict[Name, Definition]:
    """All top-level definitions of the package."""
    found: dict[Name, Definition] = {}
    for path in SOURCE.rglob("*.py"):
        imported = {
            alias.asname or alias.name: (SOURCE.parent / f"{node.module}".replace(".", "/"), alias.name)
            for node in ast.walk(_parsed(path))
            if isinstance(node, ast.ImportFrom)
            for alias in node.names
        }
        for top in _parsed(path).body:
            names = {node.id for node in ast.walk(top) if isinstance(node, ast.Name)} | {"", *_names_of(top)}
            uses = {(file.with_suffix(".py"), own) for file, own in (imported.get(n, (path, n)) for n in names)}
            uses |= {  # as in `lstm.forward`, after `from lexitag.tagger.network import lstm`
                (Path(*imported[node.value.id]).with_suffix(".py"), node.attr)
                for node in ast.walk(top)
                if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id in imported
            }
            compiled = any(ast.unparse(each) in _COMPILERS for each in getattr(top, "decorator_list", ()))
            is_value = not isinstance(top, ast.FunctionDef | ast.ClassDef)
            for name in _names_of(top) or [""]:
                earlier = found[path, name].uses if (path, name) in found else set()
                lines = range(top.lineno, (top.end_lineno or top.lineno) + 1)
                found[path, name] = Definition(lines, uses | earlier, compiled, is_value)
    return found


def dependents(name: Name) -> set[Name]:
    """A definition, with the constants and the compiled functions that are built from it."""
    found = {name}
    # The helpers that generate machine code are plain functions, which run when a kernel is compiled.
    generators = {path for path, own in definitions() if own == "intrinsic"}
    built = {n: each for n, each in definitions().items() if each.compiled or each.is_value or n[0] in generators}
    while more := {other for other, each in built.items() if other not in found and each.uses & found}:
        found |= more
    return found
