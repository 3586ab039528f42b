import shutil

import pytest

from konkyo._cli.main import main
from konkyo._demo import demo_sheet


@pytest.fixture
def konkyo(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(demo_sheet(), "answers.csv")

    def run(command):
        with pytest.raises(SystemExit) as stopped:
            main(command.split())
        return stopped.value.code, capsys.readouterr().err

    return run
