"""A domain's own modules and data files: which it gets, and what a run keeps of them."""

import json
import os
import pickle
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import gymnasium
import pytest

import hamrun
from runtime.files import inventory, reads
from tests.paid_problems import PAID_ENVIRONMENT, paid_domain, write_files

BESIDE = "Path(__file__).with_name"
PAYS = {
    "a file beside it": f"float({BESIDE}('pay.txt').read_text())",
    "a file, through NumPy": "float(__import__('numpy').loadtxt(Path(__file__).parent / 'data/pay.csv'))",
    "a module": "__import__('params').PAY",
    "a package": "__import__('importlib').import_module('rates.table').PAY",
    "a module that reads a file": "__import__('reader').PAY",
    "a module on its own path": "sys.path.insert(0, str(Path(__file__).parent / 'lib')) or __import__('extra').PAY",
    "a file after changing folder": "os.chdir(Path(__file__).parent) or float(open('pay.txt').read())",
}


def project(folder, pay, expression, when="import"):
    """A domain whose one step pays `expression`, among files that all hold `pay`."""
    modules = dict.fromkeys(("params.py", "rates/table.py", "lib/extra.py"), f"PAY = {pay}\n")
    reader = f"from pathlib import Path\nPAY = {PAYS['a file beside it']}\n"
    data = dict.fromkeys(("pay.txt", "data/pay.csv"), str(pay))
    write_files(folder, {**modules, **data, "reader.py": reader, "rates/__init__.py": "", "unread.txt": "secret"})
    return paid_domain(folder, expression, when)


def returns(run):
    return set(run.log["reward"].tolist())


@pytest.mark.parametrize("when", ["import", "step"])
@pytest.mark.parametrize("expression", PAYS.values(), ids=PAYS)
def test_each_program_gets_its_own_files_and_its_run_keeps_them(expression, when, monkeypatch, contents):
    project(".", 1, expression, when)
    monkeypatch.syspath_prepend(".")  # as under `python -m hamrun`
    here, path = Path.cwd(), sys.path[:]
    runs = [hamrun.train(project(f"v{pay}", pay, expression, when), episodes=2, out=f"run{pay}") for pay in (2, 3)]
    assert [*map(returns, runs)] == [{2}, {3}]
    assert (Path.cwd(), sys.path, {"params", "rates", "reader", "extra"} & sys.modules.keys()) == (here, path, set())
    assert not any(b"secret" in content for content in contents("run2").values())

    project("v2", 7, expression, when)
    with pytest.raises(hamrun.HamError, match=r"cannot resume: .*(pay\.\w+|\.py) has changed.* own copies"):
        hamrun.train("v2/p.ham", episodes=4, out="run2", resume=True)
    assert returns(hamrun.train("v2/p.ham", episodes=2)) == {7}
    assert runs[0].evaluate(1).mean_return == hamrun.evaluate("run2", 1).mean_return == 2
    assert returns(hamrun.train("run2", episodes=4, resume=True)) == {2}

    shutil.rmtree("v3")
    monkeypatch.chdir("v2")
    assert hamrun.evaluate(shutil.move("../run3", "moved"), 1) == hamrun.Evaluation(1, 3, None, 1, 0, 0, ())
    assert hamrun.explain("moved").trace.total == 3


def test_a_run_is_listed_and_plays_in_a_new_process(cli):
    summary = cli(f"{project('v', 5, PAYS['a module that reads a file'])} --episodes 2 --out run").stdout
    assert "files kept     reader.py, pay.txt\n" in summary
    assert Path("run/program/pay.txt").read_text() == "5"
    shutil.rmtree("v")
    command = [sys.executable, "-m", "hamrun", "eval", ".", "--json"]
    assert json.loads(subprocess.check_output(command, cwd="run"))["mean_return"] == 5
    Path("run/program/pay.txt").write_text("6")
    assert "pay.txt: has been edited" in cli("eval run", 1).stderr


@pytest.mark.parametrize(("start", "name"), [("v", "pay.txt"), (".", "v/pay.txt")])
def test_a_relative_path_means_what_it_did_in_training(start, name, monkeypatch, tmp_path):
    path = project("v", 5, f"float(open({name!r}).read())", "step").resolve()
    monkeypatch.chdir(start)
    hamrun.train(path, episodes=2, out=tmp_path / "run")
    project(tmp_path / "other", 6, "0")
    project(tmp_path / "other/v", 6, "0")
    monkeypatch.chdir(tmp_path / "other")
    assert hamrun.evaluate("../run", 1).mean_return == 5
    shutil.rmtree(tmp_path / "v")
    assert hamrun.evaluate("../run", 1).mean_return == 5


def test_a_project_that_has_moved_resumes():
    hamrun.train(project("v", 5, PAYS["a module"]), episodes=2, out="run")
    os.rename("v", "w")
    assert returns(hamrun.train("w/p.ham", episodes=4, out="run", resume=True)) == {5}


@pytest.mark.parametrize("name", ["big.txt", ".key", ".config/key", "../outside.txt"])
def test_what_is_not_kept_is_fingerprinted(name, monkeypatch, contents, cli):
    for module in (inventory, reads):
        monkeypatch.setattr(module, "KEPT_BYTES", 100)
    text = "54321" + " " * 95 * (name == "big.txt")  # which would fit, but for the module
    path = project("v", 0, f"__import__('params').PAY + float((Path(__file__).parent / {name!r}).read_text())")
    write_files("v", {name: text})
    assert f"not kept       {name}\n" in cli(f"{path} --episodes 2 --out run").stdout
    assert not any(b"54321" in content for copy, content in contents("run").items() if copy.startswith("program"))
    Path("v/params.py").write_text("PAY = 1")
    assert hamrun.evaluate("run", 1) == hamrun.Evaluation(1, 54321, None, 1, 0, 0, ())

    Path("v", name).write_text("8")
    assert hamrun.evaluate("run", 1).notes == (f"unlike in training: {name} has changed",)
    assert f"{name} has changed" in cli("train run --resume --episodes 4", 1).stderr
    Path("v", name).unlink()
    assert f"training read {name}, which the run does not keep" in cli("eval run", 1).stderr


def test_a_change_behind_a_full_path_is_noticed(tmp_path, contents):
    hamrun.train(project("v", 5, f"float(open({str(tmp_path / 'v/pay.txt')!r}).read())", "step"), episodes=2, out="run")
    Path("v/pay.txt").write_text("6")
    before = contents("run")
    assert hamrun.evaluate("run", 1).notes == ("unlike in training: pay.txt has changed",)
    with pytest.raises(hamrun.HamError, match=r"cannot resume: .*pay.txt has changed"):
        hamrun.train("run", episodes=4, resume=True)
    assert contents("run") == before


def test_a_listing_stays_as_it_was():
    path = project("v", 5, "sum(float(each.read_text()) for each in Path(__file__).parent.glob('data/*.csv'))")
    hamrun.train(path, episodes=2, out="run")
    Path("v/data/notes.md").touch()
    hamrun.train(path, episodes=3, out="run", resume=True)
    Path("v/data/more.csv").write_text("1")
    assert hamrun.evaluate("run", 1).mean_return == 5
    assert hamrun.evaluate(path, 1).mean_return == 6
    with pytest.raises(hamrun.HamError, match=r"the list of data/\*.csv has changed"):
        hamrun.train(path, episodes=4, out="run", resume=True)


@pytest.mark.parametrize(
    "write",
    [
        "Path('out.txt').write_text(str(id(self)))",
        "Path('next').write_text(str(id(self))), os.replace('next', 'out.txt')",
        "os.system('echo $$ > out.txt')",
    ],
)
def test_what_a_domain_writes_is_no_input(write):
    path = project(".", 5, f"[{write}, len(Path('out.txt').read_text()) > 0][-1] * 1.0", "step")
    run = hamrun.train(path, episodes=3, out="run")
    assert (run.inventory.files, run.notes) == ({}, ())
    assert hamrun.train(path, episodes=6, out="run", resume=True).episodes == 6


@pytest.mark.parametrize(
    ("read", "write"),
    [
        ("len(Path('log').read_text())", "Path('log').write_text(Path('log').read_text() + '.')"),
        (
            "(DB := __import__('sqlite3').connect('log', isolation_level=None))",
            "DB.execute('insert into t values (1)')",
        ),
    ],
    ids=["text", "a database"],
)
def test_a_domain_that_adds_to_a_file_of_its_own_loses_nothing(read, write):
    with closing(sqlite3.connect("log")) as database:
        database.execute("create table t (x)" if "DB" in read else "select 1")
        path = project(".", 5, f"[{write}, 1][1]", "step")
        Path("dom.py").write_text(Path("dom.py").read_text().replace("PAY = 0", f"PAY = 0\n{read}\n{write}"))
        hamrun.train(path, episodes=3, out="run")
        before = Path("log").read_bytes()
        assert hamrun.train(path, episodes=6, out="run", resume=True).inventory.files == {}
        assert Path("log").read_bytes() != before


def test_what_a_domain_writes_in_a_copy_is_left_there(tmp_path):
    hamrun.train(project("v", 5, f"{BESIDE}('out.txt').write_text('said')", "step"), episodes=1, out="run")
    shutil.rmtree("v")
    Path("tmp").mkdir()
    settings = os.environ | {"TMPDIR": str(tmp_path / "tmp")}
    result = subprocess.run(
        [sys.executable, "-m", "hamrun", "eval", "run"], env=settings, capture_output=True, text=True
    )
    assert Path(result.stderr.partition("where it wrote ")[2].strip()).read_text() == "said"


def test_a_domain_may_cache_machine_code_of_its_own(monkeypatch):
    path = project("v", 5, "__import__('numba').njit(cache=True)(lambda: 5)()")
    hamrun.train(path, episodes=1, out="run")
    Path("v/dom.py").unlink()
    monkeypatch.chdir("run")
    assert hamrun.evaluate(".", 1).mean_return == 5


def test_a_file_that_only_another_option_reads_is_found_but_not_kept():
    path = project("v", 5, f"float({BESIDE}(self.name).read_text())", "step")
    Path("v/test.txt").write_text("9")
    assert returns(hamrun.train(path, episodes=1, overrides={"domain.name": "test.txt"})) == {9}
    run = hamrun.train(path, episodes=1)
    assert list(run.inventory.files) == ["pay.txt"]
    Path("v/pay.txt").unlink()
    assert run.evaluate(1, overrides={"domain.name": "test.txt"}).mean_return == 9


def test_the_callers_own_modules_stand_aside_and_come_back(monkeypatch, caplog):
    paths = [project(f"v{pay}", pay, PAYS["a module"]) for pay in (1, 2)]
    monkeypatch.syspath_prepend("v1")
    import params

    try:
        params.PAY = 8
        assert [returns(hamrun.train(path, episodes=1)) for path in paths] == [{1}, {2}]
        assert sys.modules["params"] is params
        assert "params.PAY is 8 in this process, but the domain imports the file anew and gets 1" in caplog.text
    finally:
        del sys.modules["params"]


def test_a_neighbour_hides_no_installed_module():
    write_files("v", dict.fromkeys(("colorsys.py", "networkx.py", "runtime.py"), "raise ValueError"))
    path = project("v", 0, "len([__import__(name) for name in ('colorsys', 'networkx', 'runtime')])")
    assert returns(hamrun.train(path, episodes=1)) == {3}


def test_an_environments_module_is_kept_too():
    for pay in (2, 3):
        write_files(f"v{pay}", {**PAID_ENVIRONMENT, "params.py": f"PAY = {pay}"})
    runs = [hamrun.train(f"v{pay}/p.ham", episodes=1, out=f"run{pay}") for pay in (2, 3)]
    environments = [hamrun.choice_env(f"v{pay}/p.ham") for pay in (2, 3)]
    assert [env.reset() and env.step(0)[1] for env in environments] == [2, 3]
    assert [run.evaluate(1).mean_return for run in runs] == [2, 3]
    pickled = pickle.dumps(environments[0])
    shutil.rmtree("v2")
    assert (twin := pickle.loads(pickled)).reset() and twin.step(0)[1] == 2
    assert hamrun.evaluate("run2", 1).mean_return == 2
    assert hamrun.load("run2").controller().act(0) in (0, 1)


def test_a_run_from_before_files_were_kept_takes_them_on_when_it_resumes():
    path = project("v", 5, PAYS["a module"])
    replace(hamrun.train(path, episodes=2), inventory=None).save("run")
    assert "inventory" not in json.loads(Path("run/run.json").read_text())
    hamrun.train(path, episodes=4, out="run", resume=True)
    shutil.rmtree("v")
    assert hamrun.evaluate("run", 1).mean_return == 5


@pytest.mark.parametrize(
    ("expression", "new"),
    [
        (f"9 if {BESIDE}('more.txt').exists() and {BESIDE}('more.txt').read_text() else 1", "more.txt"),
        ("sum(len(each.read_text()) for each in Path(__file__).parent.glob('sets/*/pay'))", "sets/b/pay"),
        ("len(os.listdir(Path(__file__).parent / 'sets'))", "sets/b/pay"),
    ],
    ids=["an optional file", "a new folder", "a count of names"],
)
def test_a_file_that_is_added_later_changes_no_run(expression, new):
    write_files("v", {"sets/a/pay": "1"})
    path = paid_domain("v", expression, "step")
    hamrun.train(path, episodes=2, out="run")
    Path("e.toml").write_text('seeds = 1\nepisodes = 1\n[[arm]]\nname = "a"\nprogram = "v/p.ham"\n')
    hamrun.compare("e.toml", jobs=1)
    write_files("v", {new: "1"})
    assert hamrun.evaluate("run", 1).mean_return == 1
    assert hamrun.compare("e.toml", jobs=1).summaries[0].final.value > 1
    with pytest.raises(hamrun.HamError, match=r"cannot resume: .* has changed"):
        hamrun.train(path, episodes=4, out="run", resume=True)
    shutil.rmtree("v")
    assert hamrun.evaluate("run", 1).mean_return == 1


def test_levels_that_training_never_drew_are_kept_too():
    write_files("v", {f"levels/{number}.txt": "3" for number in range(30)})
    path = paid_domain("v", "float(rng.choice(sorted(Path(__file__).parent.glob('levels/*'))).read_text())", "reset")
    hamrun.train(path, episodes=1, out="run")
    shutil.rmtree("v")
    assert hamrun.evaluate("run", 20).mean_return == 3


def test_a_path_in_an_option_leads_where_the_user_means(tmp_path, monkeypatch):
    path = project("v", 5, "float(open(self.name).read())", "step")
    for out, name in (("full", str(tmp_path / "v/pay.txt")), ("relative", "v/pay.txt")):
        hamrun.train(path, episodes=1, out=out, overrides={"domain.name": name})
    shutil.rmtree("v")
    write_files("elsewhere", {"test.txt": "7"})
    monkeypatch.chdir("elsewhere")
    assert hamrun.evaluate("../full", 1).mean_return == 5
    assert hamrun.evaluate("../relative", 1, overrides={"domain.name": "test.txt"}).mean_return == 7


def test_links_are_followed_but_not_into_a_dotfile(tmp_path):
    write_files(".", {"far/away/pay.txt": "5", ".secrets/key": "20"})
    expression = "sum(float((Path(__file__).parent / each).resolve().read_text()) for each in ('data/pay.txt', 'key'))"
    path = paid_domain("in/here/v", expression)
    Path("in/here/v/data").symlink_to(tmp_path / "far/away")
    Path("in/here/v/key").symlink_to(tmp_path / ".secrets/key")
    run = hamrun.train(path, episodes=1)
    assert (returns(run), run.inventory.kept, run.inventory.unkept) == ({25}, {"data/pay.txt": b"5"}, ["key"])


def test_a_database_that_is_only_read_is_kept():
    with closing(sqlite3.connect("pay.db")) as database:
        database.execute("create table t as select 5")
    query = "__import__('sqlite3').connect('file:pay.db?mode=ro', uri=True).execute('select * from t').fetchone()[0]"
    hamrun.train(paid_domain(".", query), episodes=1, out="run")
    Path("pay.db").unlink()
    assert hamrun.evaluate("run", 1).mean_return == 5


def test_a_neighbour_that_imports_the_domains_file_gets_the_same_classes():
    assert returns(hamrun.train(paid_domain("v", "10 * (__import__('dom').Paid is Paid)", "step"), episodes=1)) == {10}


def test_a_constructor_draws_alike_throughout_a_run_and_otherwise_in_another():
    path = paid_domain("v", "self.name", "step")
    Path("v/dom.py").write_text(Path("v/dom.py").read_text().replace("= name", "= __import__('random').random()"))
    runs = [hamrun.train(path, episodes=1, seed=seed) for seed in (1, 2)]
    assert [{run.evaluate(1, seed=7).mean_return} for run in runs] == [*map(returns, runs)]
    assert returns(runs[0]) != returns(runs[1])


def test_the_files_of_an_environment_that_the_script_registered_are_noticed(monkeypatch):
    module = PAID_ENVIRONMENT["paid.py"].replace("import params", "pass").replace("params.PAY", "PAY")
    files = {"paid.py": f"{module}\nPAY = int(open('pay.txt').read())", "pay.txt": "5"}
    write_files(".", {**files, "p.ham": PAID_ENVIRONMENT["p.ham"].replace("paid:", "")})
    monkeypatch.syspath_prepend(".")
    monkeypatch.setitem(gymnasium.registry, "Paid-v0", None)
    del gymnasium.registry["Paid-v0"]
    script_module = __import__("paid")
    try:
        assert list(hamrun.train("p.ham", episodes=1, out="run").inventory.kept) == ["paid.py", "pay.txt"]
        assert gymnasium.spec("Paid-v0").entry_point is script_module.Paid
        Path("pay.txt").write_text("6")
        with pytest.raises(hamrun.HamError, match=r"pay\.txt has changed"):
            hamrun.train("p.ham", episodes=2, out="run", resume=True)
        with pytest.raises(hamrun.HamError, match=r"pay\.txt has changed"):
            hamrun.train("run", episodes=2, resume=True)
    finally:
        del sys.modules["paid"]
