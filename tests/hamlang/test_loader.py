import pytest

import hamlang
from hamlang import limits
from hamlang.errors import HamError


def load(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return hamlang.load(folder / next(iter(files)))


def test_imports_are_relative_read_once_and_survive_leaving_the_disk(tmp_path):
    files = {
        "café au lait/main.ham": 'domain taxi(size=N)\nimport "parts/a.ham"\nimport "../b.ham"\nimport "./c.ham"',
        "café au lait/parts/a.ham": 'import "../../b.ham"\nmachine A(): pass',
        "b.ham": 'domain other\nlearner other\ntrain(steps=1)\nimport "café au lait/c.ham"\nmachine Top(): pass',
        "café au lait/c.ham": "const N = 5",
    }
    program = load(tmp_path, files)
    assert list(program.sources) == ["main.ham", "parts/a.ham", "../b.ham", "../café au lait/c.ham", "c.ham"]
    assert program.sources["parts/a.ham"].name == str(tmp_path / "café au lait/parts/a.ham")
    assert (program.domain.name, program.learner, program.budget) == ("taxi", None, None)
    assert [item.name for item in (*program.consts, *program.machines)] == ["N", "Top", "A"]
    copy = hamlang.parse({key: source.text for key, source in program.sources.items()})
    assert (copy.consts, copy.machines, list(copy.sources)) == (program.consts, program.machines, [*program.sources])


def importing(*paths):
    return "domain taxi\n" + "".join(f'import "{path}"\n' for path in paths)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": "#"}, "a:1:1: the program names no domain"),
        ({"a": ""}, "a:1:1: the program names no domain"),
        ({"a": b"\xef\xbb\xbfdomain taxi\r\n# \xc3\xa9 caf\xe9"}, "a:2:8: byte 0xe9 is not UTF-8"),
        ({"a": "domain taxi".encode("utf-16")}, "a:1:1: byte 0xff is not UTF-8"),
        ({"a": importing("b"), "b": b"\n\xff"}, "b:2:1: byte 0xff is not UTF-8"),
        ({"a": "#" * (limits.FILE_BYTES + 1)}, "a:1:1: a file is limited to 100,000 bytes"),
        ({"a": importing("b")}, "a:2:8: cannot read '.*b': No such file"),
        ({"a": importing("b"), "b/c": ""}, "a:2:8: cannot read"),
        ({"a": importing("/b")}, "a:2:8: .* must be relative"),
        ({"a": importing(r"parts\new.ham")}, "a:2:8: .* separate folders with '/'"),
        ({"a": importing("a")}, "a:2:8: the imports form a cycle: a -> a"),
        ({"a": importing("b"), "b": importing("c"), "c": importing("b")}, "c:2:8: .* cycle: b -> c -> b"),
        ({"a": importing("b") + "const N = 1", "b": "const N = 2"}, "a:3:7: const 'N' is defined twice; .*b:1:7"),
        ({f"f{i}": importing(f"f{i + 1}") for i in range(30)}, "f20:2:8: imports are limited to a depth of 20"),
        ({"a": importing(*range(100)), **dict.fromkeys(map(str, range(100)), "")}, "a:101:8: .* 100 files"),
    ],
)
def test_a_bad_file_gets_a_located_error(tmp_path, files, message):
    with pytest.raises(HamError, match=message):
        load(tmp_path, files)


def test_a_missing_main_file_is_named(tmp_path):
    with pytest.raises(HamError, match=r"cannot read '.*absent\.ham': No such file"):
        hamlang.load(tmp_path / "absent.ham")


def test_parse_does_not_look_on_the_disk(tmp_path, monkeypatch):
    (tmp_path / "b").write_text("const N = 1")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HamError, match="a:2:8: cannot read 'b'"):
        hamlang.parse({"a": importing("b")})
