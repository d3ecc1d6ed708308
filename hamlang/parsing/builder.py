"""From lark's parse tree to the syntax tree."""

from __future__ import annotations

from typing import Any, TypeAlias

from lark import ParseTree, Token

from hamlang import limits, operators, syntax
from hamlang.errors import HamError, Place, Source, suggestion
from hamlang.parsing import tokens
from hamlang.syntax import Block, Expression, Keyword, Literal, Name, Operation

_Arguments: TypeAlias = tuple[tuple[Expression, ...], tuple[Keyword, ...]]


class Import(syntax.Node):
    path: str


class Setting(syntax.Node):
    """A `domain`, `learner` or `train` line."""

    keyword: str
    declaration: syntax.Declaration


class _GivenLine(syntax.Node):
    """A `given` as it is parsed, among the statements, until its machine takes it out."""

    keyword: str
    given: syntax.Given


Item: TypeAlias = syntax.Machine | syntax.Const | Import | Setting


def build(source: Source, tree: ParseTree) -> Item:
    builder = _Builder(source)
    built: dict[int, Any] = {}
    for rule in tree.iter_subtrees():  # inner rules first, with no recursion
        parts = (built.get(id(child), child) for child in rule.children)
        built[id(rule)] = getattr(builder, rule.data)(Place(source, rule.meta.line, rule.meta.column), *parts)
    item = built[id(tree)]
    _check_tree(item)
    return item


def _check_tree(item: Item) -> None:
    """What the grammar cannot say. It goes level by level, as nothing may recurse until the depth is known."""
    level: list[syntax.Node] = [item]
    for _ in range(limits.SYNTAX_NESTING):
        level = [child for node in level for child in syntax.children(node)]
        for node in level:
            if isinstance(node, _GivenLine):
                raise HamError(f"'{node.keyword}' must come before the machine's other statements", node.place)
            if isinstance(node, Literal):
                try:
                    operators.checked(node.value)
                except HamError as fault:
                    raise fault.at(node.place) from None
    if level:
        message = f"blocks, operators and calls are limited to {limits.SYNTAX_NESTING} levels; split this into steps"
        raise HamError(message, level[0].place)


def _target(expression: Expression, depth: int = 0) -> syntax.Target:
    match expression:
        case Name():
            return expression
        case Operation(operator="list") if depth < limits.SYNTAX_NESTING:
            return syntax.Unpack(expression.place, tuple(_target(part, depth + 1) for part in expression.operands))
        case Operation(operator="index" | "slice"):
            raise HamError("lists cannot be changed; build a new one: xs = xs[:i] + [x] + xs[i + 1:]", expression.place)
    raise HamError("only a variable can be assigned; to compare, write '=='", expression.place)


def _choose(place: Place, alternatives: tuple[Expression, ...], keywords: tuple[Keyword, ...]) -> syntax.Choose:
    label, given = None, dict[str, Expression]()
    for keyword in keywords:
        match keyword:
            case Keyword(name="low" | "high") if alternatives:
                raise HamError("a Choose takes either alternatives, or 'low' and 'high', but not both", keyword.place)
            case Keyword(name="default" | "low" | "high"):
                given[keyword.name] = keyword.value
            case Keyword(name="name", value=Literal(value=str(text))) if text:
                label = text
            case Keyword(name="name"):
                raise HamError('the name of a Choose must be a string literal, as in name="way"', keyword.value.place)
            case _:
                nearest = suggestion(keyword.name, ("name", "default", "low", "high"))
                raise HamError(f"Choose has no option '{keyword.name}'{nearest}", keyword.place)
    if ("low" in given) != ("high" in given):
        raise HamError("to choose a real, give both ends of its range: Choose(low=..., high=...)", place)
    return syntax.Choose(place, alternatives, label, **given)


class _Builder:
    """One method for each rule of ham.lark. It takes the place where the rule begins, and then the rule's parts."""

    def __init__(self, source: Source) -> None:
        self.source = source

    # Top-level items

    def machine(self, _: Place, name: Name, parameters: tuple[Name, ...], block: tuple[Any, ...]) -> syntax.Machine:
        body = list(block)
        start = int(isinstance(body[0], syntax.Evaluate) and isinstance(body[0].value, Literal))  # a docstring
        givens: dict[str, syntax.Given] = {}
        while start < len(body) and isinstance(body[start], _GivenLine):
            line = body.pop(start)
            if line.keyword in givens:
                raise HamError(f"a machine has one '{line.keyword}' line; list all the terms on it", line.place)
            givens[line.keyword] = line.given
        given, after = givens.get("given"), givens.get("given after")
        return syntax.Machine(name.place, name.name, parameters, tuple(body), given, after)

    def parameters(self, _: Place, *names: Name) -> tuple[Name, ...]:
        return names

    def const(self, _: Place, name: Name, value: Expression) -> syntax.Const:
        return syntax.Const(name.place, name.name, value)

    def import_(self, _: Place, path: Literal) -> Import:
        return Import(path.place, str(path.value))

    def declaration(self, place: Place, keyword: Token, name: Token | Literal, arguments: _Arguments | None) -> Setting:
        unnamed, options = arguments or ((), ())
        if unnamed:
            raise HamError(f"each option of '{keyword}' needs its name: option=value", unnamed[0].place)
        if isinstance(name, Literal):
            return Setting(place, str(keyword), syntax.Declaration(name.place, str(name.value), options, quoted=True))
        return Setting(place, str(keyword), syntax.Declaration(self._at(name), tokens.identifier(name), options))

    def budget(self, place: Place, keyword: Token, arguments: _Arguments) -> Setting:
        return self.declaration(place, keyword, keyword, arguments)

    # Statements

    def block(self, _: Place, *statements: syntax.Statement) -> Block:
        return statements

    def evaluate(self, place: Place, value: Expression) -> syntax.Evaluate:
        return syntax.Evaluate(place, value)

    def assign(self, place: Place, *sides: Expression) -> syntax.Assign:
        return syntax.Assign(place, tuple(map(_target, sides[:-1])), sides[-1])

    def augment(self, place: Place, variable: Expression, operator: Token, value: Expression) -> syntax.Assign:
        if not isinstance(target := _target(variable), Name):
            raise HamError(f"'{operator}' takes a single variable on its left", target.place)
        return syntax.Assign(place, (target,), Operation(self._at(operator), operator[:-1], (target, value)))

    def given(self, place: Place, after: Token | None, value: Expression | None) -> _GivenLine:
        terms: tuple[Expression, ...] = () if value is None else (value,)
        if isinstance(value, Operation) and value.operator == "list":
            terms = value.operands
        return _GivenLine(place, "given after" if after else "given", syntax.Given(place, terms))

    def if_(self, place: Place, *parts: Any) -> syntax.If:
        return syntax.If(place, parts[:-1], parts[-1] or ())

    def for_(self, place: Place, target: Expression, elements: Expression, body: Block) -> syntax.For:
        return syntax.For(place, _target(target), elements, body)

    # These nodes have just the parts of their rules.
    branch, while_, until, parallel = syntax.Branch, syntax.While, syntax.Until, syntax.Parallel
    return_, assert_, break_, continue_, pass_ = (
        syntax.Return,
        syntax.Assert,
        syntax.Break,
        syntax.Continue,
        syntax.Pass,
    )

    # Expressions

    def conditional(self, place: Place, if_true: Expression, test: Expression, if_false: Expression) -> Expression:
        return syntax.Conditional(place, test, if_true, if_false)

    def logical(self, _: Place, left: Expression, operator: Token, right: Expression) -> Expression:
        return syntax.Logical(self._at(operator), str(operator), left, right)

    def binary(self, _: Place, left: Expression, operator: Token, right: Expression) -> Expression:
        return Operation(self._at(operator), str(operator), (left, right))

    def prefix(self, place: Place, operator: Token, operand: Expression) -> Expression:
        match operator, operand:
            case "not", _:
                return Operation(place, "not", (operand,))
            case "-", Literal(value=int(value)) if -value == limits.INTEGER_RANGE.start:
                return Literal(place, -value)  # The least integer has no positive twin to negate.
        return Operation(place, f"unary {operator}", (operand,))

    def comparator(self, _: Place, *words: Token) -> Token:
        return words[0].update(value=" ".join(words))

    def comparison(self, place: Place, *parts: Any) -> Expression:
        if len(parts) == 3:
            return self.binary(place, *parts)
        return syntax.Chain(self._at(parts[1]), tuple(map(str, parts[1::2])), parts[::2])

    def list_(self, place: Place, *elements: Expression) -> Expression:
        return Operation(place, "list", elements)

    def index(self, place: Place, sequence: Expression, position: Expression) -> Expression:
        return Operation(place, "index", (sequence, position))

    def slice(self, place: Place, sequence: Expression, *bounds: Expression | None) -> Expression:
        return Operation(place, "slice", (sequence, *(bound or Literal(place, None) for bound in bounds)))

    def call(self, place: Place, callee: Name, arguments: _Arguments) -> Expression:
        return _choose(place, *arguments) if callee.name == "Choose" else syntax.Call(place, callee.name, *arguments)

    def arguments(self, _: Place, *arguments: Expression | Keyword) -> _Arguments:
        unnamed: list[Expression] = []
        named: dict[str, Keyword] = {}
        for argument in arguments:
            if isinstance(argument, Keyword):
                if named.setdefault(argument.name, argument) is not argument:
                    raise HamError(f"'{argument.name}' is given twice", argument.place)
            elif named:
                raise HamError("an argument without a name cannot follow one with a name", argument.place)
            else:
                unnamed.append(argument)
        return tuple(unnamed), tuple(named.values())

    def keyword(self, place: Place, name: Name, value: Expression) -> Keyword:
        return Keyword(place, name.name, value)

    def name(self, _: Place, token: Token) -> Name:
        return Name(self._at(token), tokens.identifier(token))

    def number(self, _: Place, token: Token) -> Literal:
        return Literal(self._at(token), tokens.number(self.source, token))

    def string(self, place: Place, *pieces: Token) -> Literal:
        return Literal(place, "".join(tokens.string(self.source, piece) for piece in pieces))

    def singleton(self, place: Place, word: Token) -> Literal:
        return Literal(place, {"True": True, "False": False, "None": None}[word])

    def _at(self, token: Token) -> Place:
        return tokens.place_of(self.source, token)
