import pytest

HEAVY = {"dagster", "vectorbt", "numba", "distributed"}


@pytest.mark.parametrize("command", ["--help", "status", "convert"])
def test_quick_commands_load_neither_dagster_nor_the_engine(swept, tmp_path, monkeypatch, command):
    (file := tmp_path / "spy.csv").write_text("date,close\n2024-01-12,5\n2024-01-16,6\n")
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    process = swept.spawn(command, *[file] * (command == "convert"))
    report = process.communicate()[1]
    loaded = {line.rpartition("|")[2].strip() for line in report.splitlines()}
    assert process.returncode == 0
    assert "typer" in loaded
    assert not loaded & HEAVY
