import ast
import random

import pytest

import hamlang
from hamlang import limits, syntax
from hamlang.errors import HamError
from hamlang.spelling import spell
from tests.hamlang.vocabularies import TOY

TIDY = """\
domain toy(size=5)
learner maxq-0(lambda=0.5)
const Ways = [North, South]
machine Top():
    given Passenger(), At(1)
    while not At(0):
        if At(1):
            Move(Choose(Ways, name="way"))
        else:
            a, b = 1, 2
            a = a + b
    Pickup()
"""


def parsed(text):
    program = hamlang.parse({"main.ham": text, "shop.py": ""})
    return program.domain, program.learner, program.budget, program.consts, program.machines


def expression(text):
    return hamlang.parse({"main.ham": f"domain toy\nconst X = {text}"}).consts[0].value


MESSY = {
    "no final newline": TIDY.rstrip(),
    "a last comment with no newline": TIDY + "    # the end",
    "a last line of spaces": TIDY + "  ",
    "CRLF": TIDY.replace("\n", "\r\n"),
    "CR": TIDY.replace("\n", "\r"),
    "a byte-order mark": "\ufeff" + TIDY,
    "tabs": TIDY.replace("    ", "\t"),
    "two spaces": TIDY.replace("    ", "  "),
    "a tab, then spaces": TIDY.replace("\n    ", "\n\t"),
    "comments at any indent": TIDY.replace("\n", " # it's (\n# margin\n  # odd\n\t\t\t# deep\\\n"),
    "lines of spaces": "\n \n" + TIDY.replace("\n", "  \n \t \n\n"),
    "form feeds": TIDY.replace("machine", "\f\n\fmachine"),
    "open brackets": TIDY.replace("North, South]", "\nNorth,  # first\n\n\t South,\n]"),
    "backslashes": TIDY.replace("while not", "while \\\nnot"),
    "trailing commas": TIDY.replace("=5", "=5,").replace('"way"', "'way',").replace("), At(1)", "), At(1),"),
    "parentheses": TIDY.replace("a, b = 1, 2", "(a, b) = (1, 2)").replace("Passenger(), At(1)", "(Passenger(), At(1))"),
    "one-line suites": TIDY.replace(":\n            ", ": ").replace("2\n            a = a + b", "2; a += b;"),
    "compatibility characters": TIDY.replace("Pickup", "\uff30ickup"),
}


@pytest.mark.parametrize("form", MESSY)
def test_a_messy_file_loads_like_the_tidy_one(form, tmp_path):
    assert MESSY[form] != TIDY
    path = tmp_path / "main.ham"
    path.write_bytes(MESSY[form].encode())
    assert parsed(MESSY[form]) == parsed(TIDY)
    assert hamlang.load(path).machines == parsed(TIDY)[-1]


def test_declarations():
    domain, learner, budget, _, _ = parsed('train(steps=7)\nlearner hamq-int\ndomain "shop.py"(lambda=1)')
    assert (domain.name, domain.quoted, domain.options[0].name) == ("shop.py", True, "lambda")
    assert (learner.name, learner.quoted, learner.options) == ("hamq-int", False, ())
    assert (budget.options[0].name, budget.options[0].value.value) == ("steps", 7)
    assert type(learner.name) is type(budget.name) is type(domain.options[0].name) is str


SOFT_KEYWORDS = ["train", "given", "after", "tiles", "domain", "learner", "const", "machine", "import", "until"]


@pytest.mark.parametrize("name", [*SOFT_KEYWORDS, "parallel", "größe", "速度", "x·y", "नमस्ते", "iffy", "rb", "_"])
def test_a_name_can_be_a_variable(name):
    text = (
        f"domain toy\nmachine Top():\n  {name} = 1\n  {name} += 1\n  {name}, y = {name}, 2\n  if {name}: Move({name})"
    )
    assert syntax.names_in(hamlang.check(hamlang.parse({"main.ham": text}), TOY).program.machines[0]).count(name) == 7


@pytest.mark.parametrize(
    "text",
    [
        *("0xE+1", "0o17", "0b1_01", "1_000", "1e3", "1E-3", ".5", "5.", "-9223372036854775808", "None", "True"),
        *(r"'a\n\x41\N{BULLET}'", r"r'\d\''", "'a' \"b\"", "'''a\n'b' # c'''", "''", "'a\\\nb'"),
        *("(1,)", "()", "(1, 2, 3)[::-1]", "(1, 2, 3)[1:]", "(1, 2, 3)[:2:]", "'abc'[-1]", "2 not in (1, 3)"),
        *("0 < 1 > 2 < 1 / 0", "0 and 1 / 0", "2 or 1 / 0", "1 / 0 if 0 else max(3, 4)"),
    ],
)
def test_a_constant_has_the_value_that_python_gives(text):
    assert repr(hamlang.evaluate(expression(text), {})) == repr(eval(text))


INFIX = ["+", "-", "*", "/", "//", "%", "**", "&", "|", "^", "<<", ">>", "<", "<=", "==", "!=", "in", "not in"]


def random_expression(rng, depth):
    if depth == 0:
        return rng.choice("abc")
    forms = [f"@ {rng.choice(INFIX)} @"] * 8 + ["@ and @", "@ or @", "@ if @ else @", "(@)", "a[@]", "f(@, k=@)"]
    first, *rest = rng.choice([*forms, "not @", "-@", "~@", "+@"]).split("@")
    return first + "".join(random_expression(rng, rng.randrange(depth)) + part for part in rest)


def python_tree(text):
    """Python's reading, with `a or b or c` grouped from the left."""
    tree = ast.parse(text, mode="eval")
    for node in ast.walk(tree):
        while isinstance(node, ast.BoolOp) and len(node.values) > 2:
            node.values[:2] = [ast.BoolOp(node.op, node.values[:2])]
    for node in ast.walk(tree):
        assert not isinstance(node, ast.BoolOp) or len(node.values) == 2
    return ast.dump(tree)


def test_operators_group_as_in_python():
    rng = random.Random(1)
    for text in (random_expression(rng, 5) for _ in range(500)):
        try:
            expected = python_tree(text)
        except SyntaxError:
            with pytest.raises(HamError):
                expression(text)
        else:
            assert python_tree(spell(expression(text))) == expected, text


def test_a_fault_shows_its_place_with_a_caret():
    with pytest.raises(HamError) as caught:
        hamlang.evaluate(expression("(1 +\n\t2) // 0"), {})
    assert str(caught.value) == "main.ham:3:5: division by zero\n    \t2) // 0\n    \t   ^"


@pytest.mark.parametrize(
    "body",
    [
        "x = " + "(" * 5000 + "1" + ")" * 5000,
        "x = " + " + ".join(["1"] * 5000),
        "x = " + " or ".join(["1"] * 5000),
        "x = " + "-" * 5000 + "1",
        "x = " + "1 if 1 else " * 2000 + "1",
        "x = 'a'" + "[0]" * 5000,
        "".join(f"while True:\n {' ' * depth}" for depth in range(1, 300)) + "pass",
    ],
    ids=["brackets", "sum", "or", "signs", "conditionals", "indices", "blocks"],
)
def test_deep_nesting_is_refused(body):
    with pytest.raises(HamError, match=rf"main.ham:\d+:\d+: .* limited to {limits.SYNTAX_NESTING} levels"):
        parsed(f"domain toy\nmachine Top():\n {body}")


@pytest.mark.parametrize(
    "body",
    [
        "Move(" + " + ".join(["Passenger()"] * 95) + ")",
        "Move(" + "abs(" * 95 + "1" + ")" * 96,
        "x = Choose(1, 2, default=" + "1 if At(0) else " * 93 + "2)",
        "".join(f"until At(0):\n {' ' * depth}" for depth in range(1, 96)) + "Pickup()",
        "if At(0): pass\n" + " elif At(1): Pickup()\n" * 1000,
    ],
    ids=["sum", "calls", "default", "blocks", "elifs"],
)
def test_nesting_within_the_limit_is_checked(body):
    program = hamlang.parse({"main.ham": f"domain toy\nmachine Top():\n {body}"})
    assert hamlang.check(program, TOY).program is program
