"""Rewrites a Rust file so that it holds all of its mutants, each behind the switch in switch.rs.

cargo-mutants names the mutants. Two differ from its own. `&&` and `||` keep their operands when
they are swapped, whatever the precedence. Beside a `let`, where `||` would not compile, the
condition is taken as true.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import tree_sitter_rust
from tree_sitter import Language, Node, Parser

PARSER = Parser(Language(tree_sitter_rust.language()))
SWITCH = "crate::switch::"
# How to tell that a function returned what its mutant would.
IS_SAME = {
    "true": "|value| *value",
    "false": "|value| !*value",
    "None": "Option::is_none",
    "vec![]": "Vec::is_empty",
}


@dataclass(frozen=True)
class Mutant:
    id: int
    area: str
    listed: dict[str, Any]

    @property
    def name(self) -> str:
        return str(self.listed["name"])

    @property
    def file(self) -> str:
        return str(self.listed["file"])

    @property
    def function(self) -> str:
        return f"{self.file} {(self.listed['function'] or {}).get('function_name')}"


class Rewriter:
    def __init__(self, source: bytes) -> None:
        self.source = source
        self.root = PARSER.parse(source).root_node
        self.wraps: list[tuple[int, int, str, str]] = []
        self.operators: dict[int, tuple[int, str]] = {}

    def add(self, mutant: Mutant) -> bool:
        """Returns false if the mutant cannot be switched at run time."""
        start, end = (self.offset(**mutant.listed["span"][side]) for side in ("start", "end"))
        node = self.root.descendant_for_byte_range(start, end)
        assert node and node.parent
        if mutant.listed["function"] is None:
            return False
        id, new, genre = mutant.id, mutant.listed["replacement"], mutant.listed["genre"]
        if genre == "FnValue":
            return self.returning(id, field(enclosing(node, "function_item"), "body"), new)
        if genre == "MatchArm":
            arms = enclosing(node, "match_block").named_children
            if not any(re.match(rb"_\s*=>", arm.text or b"") for arm in arms):
                return False
            pattern = field(enclosing(node, "match_arm"), "pattern")
            self.insert(id, pattern.end_byte, f" if !{SWITCH}changes({id})")
        elif genre == "MatchArmGuard":
            self.pick(id, node, new)
        elif genre == "StructField":
            self.duplicate(id, enclosing(node, "struct_expression"), start, end, new)
        elif node.parent.type == "let_chain":
            sides = [node.next_named_sibling, node.prev_named_sibling]
            conditions = [side for side in sides if side and side.type != "let_condition"]
            if not conditions:
                return False
            self.pick(id, conditions[0], "true")
        elif node.type in ("!", "==", "!=", "<=", ">="):
            self.wrap(id, node.parent, f"{SWITCH}flip({id}, ", ")")
        elif node.type in ("&&", "||"):
            self.logical(id, node)
        elif node.type in ("<", ">"):
            self.comparison(id, node, new)
        else:
            self.duplicate(id, node.parent, start, end, new)
        return True

    def returning(self, id: int, body: Node, value: str) -> bool:
        assert body.parent
        returned = body.parent.child_by_field_name("return_type")
        if returned and b"impl " in (returned.text or b""):
            if value != "::std::iter::empty()":
                return False
            for result in [body, *early_results(body)]:
                self.result(id, result, "(", f").filter(|_| !{SWITCH}changes({id}))")
            return True
        self.insert(id, body.start_byte + 1, f"if {SWITCH}on({id}) {{ return {value}; }}")
        for result in [body, *early_results(body)] if value in IS_SAME else []:
            self.result(id, result, f"{SWITCH}seen({id}, ", f", {IS_SAME[value]})")
        return True

    def result(self, id: int, node: Node, before: str, after: str) -> None:
        self.wrap(id, node, "{" + before, after + "}")

    def logical(self, id: int, operator: Node) -> None:
        assert operator.parent
        stop, go_on = ("true", "false") if operator.type == "||" else ("false", "true")
        between = f") {{{SWITCH}stopped({id}, {stop})}} else {{{SWITCH}seen({id}, "
        self.operators[operator.start_byte] = (operator.end_byte, between)
        before, after = f"(if {SWITCH}stops({id}, {stop}, ", f", {IS_SAME[go_on]})}})"
        self.wrap(id, operator.parent, before, after, innermost=True)

    def comparison(self, id: int, operator: Node, new: str) -> None:
        """Each operand is evaluated once, for all three mutants."""
        assert operator.parent
        start, end = operator.start_byte, operator.end_byte
        if start not in self.operators:
            self.operators[start] = (end, "), &(")
            self.wraps.insert(0, (*span(operator.parent), "(match (&(", ""))
            original = f"*left {operator.type} *right"
        else:
            original = self.wraps[0][3].removeprefix(")) { (left, right) => ").removesuffix("})")
        picked = f"/*<{id}*/{SWITCH}pick({id}, {original}, *left {new} *right)/*{id}>*/"
        self.wraps[0] = (*self.wraps[0][:3], f")) {{ (left, right) => {picked}}})")

    def duplicate(self, id: int, node: Node, start: int, end: int, new: str) -> None:
        before, after = self.source[node.start_byte : start], self.source[end : node.end_byte]
        mutated = f"{before.decode()}{new}{after.decode()}"
        self.wrap(id, node, f"(if {SWITCH}on({id}) {{{mutated}}} else {{", "})")

    def pick(self, id: int, node: Node, value: str) -> None:
        self.wrap(id, node, f"{SWITCH}pick({id}, ", f", {value})")

    def insert(self, id: int, at: int, text: str) -> None:
        self.wraps.append((at, at, f"/*<{id}*/{text}/*{id}>*/", ""))

    def wrap(self, id: int, node: Node, before: str, after: str, innermost: bool = False) -> None:
        """The comments let `blame` find the mutant. A later wrap of a node goes outside."""
        wrap = (*span(node), f"/*<{id}*/{before}", f"{after}/*{id}>*/")
        self.wraps.insert(0 if innermost else len(self.wraps), wrap)

    def offset(self, line: int, column: int) -> int:
        *earlier, last = self.source.split(b"\n")[:line]
        return sum(len(text) + 1 for text in earlier) + len(last.decode()[: column - 1].encode())

    def text(self) -> bytes:
        # At one offset, wraps close from the inside out, and then open from the outside in.
        edits = [(at, (2, 0, 0), end, text) for at, (end, text) in self.operators.items()]
        for order, (start, end, before, after) in enumerate(self.wraps):
            edits.append((start, (0 if start == end else 1, -end, -order), start, before))
            edits.append((end, (-1, -start, order), end, after))
        pieces, done = [], 0
        for start, _, end, text in sorted(edits):
            pieces += [self.source[done:start], text.encode()]
            done = end
        return b"".join([*pieces, self.source[done:]])


def blame(rewritten: bytes, at: int) -> int | None:
    """The innermost mutant around an offset."""
    around = []
    for opened in re.findall(rb"/\*<(\d+)\*/|/\*\d+>\*/", rewritten[:at]):
        if opened:
            around.append(int(opened))
        else:
            around.pop()
    return around[-1] if around else None


def early_results(node: Node) -> Iterator[Node]:
    for child in node.named_children:
        if child.type == "return_expression":
            yield child.named_children[0]
        elif child.type not in ("closure_expression", "async_block", "function_item"):
            yield from early_results(child)


def enclosing(node: Node, kind: str) -> Node:
    while node.type != kind:
        assert node.parent, kind
        node = node.parent
    return node


def field(node: Node, name: str) -> Node:
    child = node.child_by_field_name(name)
    assert child, name
    return child


def span(node: Node) -> tuple[int, int]:
    return node.start_byte, node.end_byte
