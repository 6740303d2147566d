"""Runs the solver's commands as a user would, in an empty folder."""

import json

import pytest

from opaque_ros.cli.main import main

PNG = b"\x89PNG"


class CommandLine:
    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys

    def run(self, *words):
        code = main([str(word) for word in words])
        self.out, self.err = self._capsys.readouterr()
        return code

    def text(self, *words):
        assert self.run(*words) == 0, self.err
        return self.out

    def json(self, *words):
        return json.loads(self.text(*words, "--json"))

    def refusal(self, *words):
        """The one line with which bad input is refused, having written nothing."""
        before = self.files()
        assert self.run(*words) == 2
        assert (self.out, self.err.count("\n"), self.files()) == ("", 1, before)
        return self.err

    def files(self):
        return {
            p.relative_to(self.folder).as_posix(): p.read_bytes()
            for p in self.folder.rglob("*")
            if p.is_file()
        }


@pytest.fixture
def opaque(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return CommandLine(tmp_path, capsys)
