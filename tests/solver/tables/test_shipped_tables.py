import csv

import pytest

from opaque_ros.games import load_game
from opaque_ros.io.resources import shipped_path
from opaque_ros.solver import load_table, solve


@pytest.mark.parametrize("algorithm", ["opaque", "transparent"])
def test_a_shipped_table_is_what_the_solver_writes_today(algorithm):
    fresh = solve(load_game("tower"), transparent=algorithm == "transparent").table.to_json()
    stored = shipped_path("policies", f"tower-{algorithm}.json").read_text(encoding="utf-8")
    flag = " --transparent" if algorithm == "transparent" else ""
    assert stored == fresh, (
        f"stale: run `opaque solve tower{flag} --output policies/tower-{algorithm}.json`"
    )


def test_the_shipped_tables_play_the_published_towers(shared):
    tables = {
        name: load_table(shipped_path("policies", f"tower-{name}.json"))
        for name in ("opaque", "transparent")
    }
    with (shared / "reference" / "in_person_towers.csv").open() as file:
        towers = list(csv.DictReader(file))
    assert len(towers) == 104
    for tower in towers:
        table = tables[tower["algorithm"]]
        situation, played, reward = table.start, [], 0
        for human in tower["human_blocks"].split():
            played.append(table.robot_action(situation, tower["robot_type"]))
            reward += table.game.reward(situation.state, human, played[-1])
            situation = table.after(situation, human, played[-1])
        assert (played, reward) == (tower["robot_blocks"].split(), float(tower["reward"]))
