from dataclasses import replace

from opaque_ros.cli.main import main
from opaque_ros.study.analysis.data.store import dataset_from_roster
from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.protocol.questions import Question
from opaque_ros.study.session.online import OnlineStudy
from tests.support.online_participants import read_rows, take

IDS = ["5f1e" * 6, "jo+lab@uni.edu", "A2WORKER77"]
SESSION = "session-0xk3"


def ending_with(plan, question):
    return replace(plan, protocol=replace(plan.protocol, closing=(question,)))


def test_ids_are_only_in_the_key_that_pay_gives(log, plans, tmp_path):
    study = OnlineStudy(log, ending_with(plans["driving"], Question("remarks", "Any remarks?")))
    for name in IDS:
        take(study, name, link={"SESSION_ID": SESSION}, remarks=f"My id is {name.upper()}.")
    data, pay = tmp_path / "data", tmp_path / "pay"
    for action, folder, code in (
        ("export", data, 0),
        ("pay", pay, 0),
        ("pay", data, 2),
        ("export", pay, 2),
    ):
        assert main(["study", action, str(log.path), "--output", str(folder)]) == code

    published = "".join(path.read_text() for path in data.iterdir()).casefold()
    published += repr(dataset_from_roster(study.roster)).casefold()
    assert [secret for secret in (*IDS, SESSION) if secret.casefold() in published] == []
    key = read_rows(pay / "key.csv")
    assert [(row["id"], row["SESSION_ID"]) for row in key] == [(name, SESSION) for name in IDS]
    remarks = [
        row["answer"] for row in read_rows(data / "answers.csv") if row["question"] == "remarks"
    ]
    assert remarks == [f"My id is {row['participant']}." for row in key]
    assert {
        path.stat().st_mode & 0o077 for path in (data, pay, *data.iterdir(), *pay.iterdir())
    } == {0}


def test_exporting_after_the_last_withdrawal_leaves_none_of_the_old_rows(log, plans, tmp_path):
    take(OnlineStudy(log, plans["driving"]), IDS[0])
    log.close()
    exporting = ["study", "export", str(log.path), "--output", str(tmp_path / "data")]
    assert main(exporting) == 0
    (tmp_path / "data" / "mine.R").write_text("summary(1)")
    assert main(["study", "withdraw", str(log.path), IDS[0], "--yes"]) == 0
    assert main(exporting) == 0
    assert [path.name for path in (tmp_path / "data").iterdir()] == ["mine.R"]


def test_the_export_gives_the_labels_that_people_saw(log, plans, tmp_path):
    rated = Question(
        "ease", "How easy?", scale=("hidden", "ends"), points=3, labels=("Hard", "Fair", "Easy")
    )
    take(study := OnlineStudy(log, ending_with(plans["driving"], rated)), "a", ease="2")
    export_study(study.roster, tmp_path)
    assert read_rows(tmp_path / "answers.csv")[-1]["scale"] == "1 = Hard | 2 = Fair | 3 = Easy"
