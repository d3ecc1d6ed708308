import json
import re

import pydot
import pytest

from hamrun.reports.rule_graph import as_dot
from hamrun.reports.rules import as_json, as_text
from runtime.cache.rules import Case, Condition, Point, Rule

SOURCES = {"p.ham": "machine Top():\n    Choose(Get(), Put(), name='task')\n"}
TASK = Point("task", "Top", "p.ham:2", "Top")


def case(target, hits, choice="Get()"):
    end = Point("way", "Navigate", "p.ham:9", f"Top > Navigate(target={target})")
    return Case(TASK, choice, (Condition(f"At({target})", False, "p.ham:8"),), end, hits)


RULE = Rule(case("Passenger()", 1210), (case(2, 1200), case(0, 6), case(1, 3), case(3, 1)))


def test_the_text_gives_the_general_form_and_the_commonest_cases():
    assert as_text([RULE], SOURCES).splitlines() == [
        "1 rule at 1 choice point, 1,210 hits",
        "",
        "task (p.ham:2): 1 rule, 1,210 hits",
        "  | Choose(Get(), Put(), name='task')",
        "",
        "  from    Top",
        "  choose  Get()",
        "  when    At(Passenger()) is False  (p.ham:8)",
        "  to      way in Top > Navigate(target=Passenger())",
        "  hits    1,210",
        "    1,200 as: when At(2) is False; to Top > Navigate(target=2)",
        "    6 as: when At(0) is False; to Top > Navigate(target=0)",
        "    4 in 2 other cases",
    ]


def test_what_the_text_leaves_out_is_counted():
    rules = [Rule(case(0, hits, f"Go({hits})"), (case(0, hits, f"Go({hits})"),)) for hits in range(1, 16)]
    text = as_text(rules, SOURCES)
    assert re.findall(r"Go\((\d+)\)", text) == [str(hits) for hits in range(15, 3, -1)]
    assert text.endswith("... and 3 rarer rules with 6 hits; --all shows them")
    assert as_text(rules, SOURCES, everything=True).count("choose") == 15


def test_json_shows_the_commonest_case():
    [entry] = as_json([RULE])
    assert (entry["from"], entry["choice"], entry["to"]) == ("task in Top", "Get()", "way in Top > Navigate(target=2)")
    assert entry["when"] == [{"predicate": "At(2)", "value": False, "place": "p.ham:8"}]
    assert (entry["hits"], len(entry["cases"])) == (1210, 4)
    assert entry["general"]["when"][0]["predicate"] == "At(Passenger())"


@pytest.mark.filterwarnings("ignore::DeprecationWarning:pydot")
def test_names_stay_text_in_dot():
    name = 'a"b: \\N <i>&lt; ] -> é \\'
    odd = Case(Point(name, "Top", "p.ham:2", name), name, (), TASK, 1)
    [graph] = pydot.graph_from_dot_data(as_dot([Rule(odd, (odd,)), RULE]))
    assert len(graph.get_edges()) == 2
    label = json.loads(graph.get_edges()[0].get_label())  # DOT and JSON agree on these escapes
    assert label == name.replace("&", "&amp;") + "\n1 hit"


def test_taxis_rules_read_as_conditions_and_can_be_filtered(cli, folder):
    assert re.search(r"At\([0-3]\) is False", cli("rules run").stdout)
    everything = json.loads(cli("rules run --json").stdout)
    tasks = json.loads(cli("rules run --json --choice task").stdout)
    navigation = json.loads(cli("rules run --json --machine Navigate").stdout)
    assert {rule["choice"] for rule in tasks} == {"Get()", "Put()"}
    assert len(tasks) + len(navigation) == len(everything) > len(tasks)
    assert cli("rules run --dot").stdout.count(" hit") == len(everything)
    assert "did you mean 'Navigate'?" in cli("rules run --machine Navigat", 1).stderr
