import csv

from opaque_ros.study.analysis.export.files import export_study
from opaque_ros.study.session.bench import BenchSession


def test_exported_text_is_never_a_formula(log, plans, tmp_path):
    session = BenchSession(log, plans["towers"])
    session.enrol("=1+1")
    session.note("@SUM(A1)")
    export_study(session.study.roster, tmp_path)
    (row,) = csv.DictReader((tmp_path / "participants.csv").read_text().splitlines())
    assert (row["participant"], row["notes"]) == ("'=1+1", "'@SUM(A1)")
