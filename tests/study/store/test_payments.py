import pytest

from opaque_ros.cli.main import main
from opaque_ros.study.session.online import OnlineStudy
from tests.support.online_participants import let_pass, read_rows, study_codes, take

ANN, BEN, CAT = (letter * 24 for letter in "abc")
STUDY = {"STUDY_ID": "s1"}


@pytest.fixture
def study(log, edited_plan):
    """Finishing earns a base of 5 and bonuses of 3."""
    return OnlineStudy(
        log, edited_plan("driving", "unfinished: prorated", "bonus: 0.25, bonus_over: -1000")
    )


@pytest.fixture
def pay(log, tmp_path_factory):
    def lists(*options, folder=None, code=0):
        folder = folder or tmp_path_factory.mktemp("pay")
        assert main(["study", "pay", str(log.path), "--output", str(folder), *options]) == code
        return {path.name: path.read_text() for path in folder.glob("wave-*")}

    return lists


def test_each_amount_is_listed_once_while_the_study_runs_and_a_wave_can_be_printed_again(
    study, pay
):
    take(study, ANN, link=STUDY)
    take(study, BEN, 11, link=STUDY)
    first = pay()
    assert first == {"wave-1-approve-s1.txt": f"{ANN}\n", "wave-1-bonus-s1.txt": f"{ANN},3.00\n"}
    assert pay() == {}
    take(study, BEN, link=STUDY)
    assert pay() == {"wave-2-approve-s1.txt": f"{BEN}\n", "wave-2-bonus-s1.txt": f"{BEN},3.00\n"}
    assert pay("--wave", "1") == first
    assert pay("--wave", "3", code=2) == {}


def test_a_dropout_who_was_paid_and_returns_gets_only_the_rest(study, pay, monkeypatch, capsys):
    take(study, ANN, 11)
    take(study, BEN, 50)
    let_pass(monkeypatch, 3600)
    assert pay() == {"wave-1-bonus.txt": f"{ANN},1.46\n{BEN},7.23\n"}
    for name in (ANN, BEN):
        take(study, name)
    assert pay() == {
        "wave-2-approve.txt": f"{ANN}\n",
        "wave-2-bonus.txt": f"{ANN},1.54\n{BEN},0.77\n",
    }
    assert capsys.readouterr().out.endswith(f"do not approve them:\n{BEN}\n")
    assert pay() == {}


def test_a_dropout_who_was_paid_in_full_and_returns_is_named_once(
    log, edited_plan, pay, monkeypatch, capsys
):
    take(
        study := OnlineStudy(
            log, edited_plan("driving", "unfinished: prorated", "unfinished: full")
        ),
        ANN,
        11,
    )
    let_pass(monkeypatch, 3600)
    assert pay() == {"wave-1-bonus.txt": f"{ANN},5.00\n"}
    take(study, ANN)
    assert (pay(), pay()) == ({}, {})
    assert capsys.readouterr().out.count(f"do not approve them:\n{ANN}") == 1


def test_each_study_has_its_lists_of_ids_that_prolific_takes_and_everyone_else_is_named(
    study, pay, tmp_path, capsys
):
    others = ["jo+lab@uni.edu", "-Nx3k", "test", "thief,100"]
    for name, study_id in (
        (ANN, "s1"),
        (BEN.upper(), "s2"),
        (CAT, "../s1"),
        *((name, "s1") for name in others),
    ):
        take(study, name, link={"STUDY_ID": study_id})
    lists = pay(folder=tmp_path / "pay")
    assert sorted(text for name, text in lists.items() if "bonus" in name) == [
        f"{n},3.00\n" for n in (ANN, BEN, CAT)
    ]
    by_hand = read_rows(tmp_path / "pay" / "wave-1-by-hand.csv")
    assert [(row["id"].lstrip("'"), row["owed"]) for row in by_hand] == [
        (name, "8.00") for name in others
    ]
    printed = capsys.readouterr().out
    assert all(name in printed for name in others)


def test_lists_that_cannot_be_written_are_not_recorded(study, pay, tmp_path):
    take(study, ANN)
    (tmp_path / "file").write_text("mine")
    pay(folder=tmp_path / "file" / "pay", code=2)
    assert set(pay()) == {"wave-1-approve.txt", "wave-1-bonus.txt"}


def test_a_simulated_store_gives_no_list(log, plans, pay):
    take(OnlineStudy(log, plans["driving"], simulated=True), ANN)
    assert pay() == {}


def test_withdrawal_by_study_code_erases_the_id_from_the_payments_and_changes_no_other_code(
    study, log, pay
):
    for name in (ANN, BEN):
        take(study, name)
    pay()
    before = study_codes(log.path)
    log.close()
    assert main(["study", "withdraw", str(log.path), before.pop(ANN), "--yes"]) == 0
    assert ANN.encode() not in log.path.read_bytes()
    assert study_codes(log.path) == before
    assert (pay(), pay("--wave", "1")["wave-1-approve.txt"]) == ({}, f"{BEN}\n")
