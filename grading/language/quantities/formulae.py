"""Simple formulae, compared by structure: brackets and signs count, and the order of a sum or product does not."""

import ast
import re

from grading.language.quantities.units import unit_named

_LONGEST = 200
_OPERATORS = str.maketrans({"×": "*", "·": "*", "÷": "/", "[": "(", "]": ")"})
_OPERATOR = re.compile(r"[+*^×·÷]| - | x |-\(")
_OPERAND = re.compile(r"\d+(?:\.\d+)?(?!\w)|[^\W\d]\w*(?: (?!x\b)[^\W\d]\w*){0,2}")
_TIMES = re.compile(r"(?<=[\w)]) x (?=[\w(])|(?:(?<=\b\d)|(?<=\b\d\d)) ?(?=\(|(?!x\b)[^\W\d])")
_SYMBOL_LENGTH = 4


def structure_of(text: str) -> str | None:
    """Give "na - (cl + hco3)" and "na - hco3 - cl" the same structure. Return None if the text is no formula."""
    if len(text) > _LONGEST or not _OPERATOR.search(text):
        return None
    text = _TIMES.sub("*", text.translate(_OPERATORS))
    operands: list[str] = []

    def numbered(found: re.Match[str]) -> str:
        operands.append(found[0])
        return f"v{len(operands) - 1}"

    shapes = _OPERAND.sub(numbered, text).replace("^", "**").split("=")
    signs = set(re.sub(r"[\w ]", "", "".join(shapes)))
    # "Aspirin + heparin" is a list, and "3 x 10^8 m/s" is a quantity.
    is_list = len(signs) < 2 and signs != {"*"} and max(map(len, operands), default=0) > _SYMBOL_LENGTH
    names = [operand for operand in operands if not operand[0].isdigit()]
    if is_list or len(names) < 2 or (text[0].isdigit() and all(map(unit_named, names))):
        return None
    try:
        sides = [ast.parse(shape.strip(), mode="eval").body for shape in shapes]
        return " = ".join(sorted(_structure(side, operands) for side in sides))
    except (SyntaxError, ValueError, MemoryError):
        return None


def _structure(node: ast.expr, operands: list[str]) -> str:
    match node:
        case ast.Name(name):
            return operands[int(name[1:])]
        case ast.BinOp(op=ast.Add() | ast.Sub()) | ast.UnaryOp(op=ast.USub()):
            parts = (
                f"{'+-'[minus]}{_structure(part, operands)}" for part, minus in _flat(node, ast.Add, ast.Sub)
            )
        case ast.BinOp(op=ast.Mult() | ast.Div()):
            parts = (
                f"{'*/'[under]}{_structure(part, operands)}" for part, under in _flat(node, ast.Mult, ast.Div)
            )
        case ast.BinOp(left, ast.Pow(), right):
            return f"({_structure(left, operands)}^{_structure(right, operands)})"
        case _:
            raise ValueError("It is not arithmetic.")
    return f"({''.join(sorted(parts))})"


def _flat(node: ast.expr, plain: type, inverse: type, inverted: bool = False) -> list[tuple[ast.expr, bool]]:
    """Open the brackets of a sum or product. Each part comes with whether it is taken away, or divides."""
    if isinstance(node, ast.BinOp) and isinstance(node.op, (plain, inverse)):
        flips = isinstance(node.op, inverse)
        return _flat(node.left, plain, inverse, inverted) + _flat(
            node.right, plain, inverse, inverted != flips
        )
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and plain is ast.Add:
        return _flat(node.operand, plain, inverse, not inverted)
    return [(node, inverted)]
