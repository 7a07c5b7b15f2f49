"""`reprobayes handout`. That the real handout runs is checked in test_notebooks.py."""

import nbformat

from reprobayes.cli import main


def test_solutions_go_and_everything_else_stays(toy, tmp_path):
    solution = [("**Solution** secret", "solution"), ("secret = 2", "solution")]
    toy("01_one", ("y = 1", "parameters"), "**Exercise 1.** Double y.", *solution, "print(y)")
    assert main(["handout", str(tmp_path / "new/class")]) == 0
    [path] = (tmp_path / "new/class").iterdir()
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert [c.source for c in notebook.cells] == ["y = 1", "**Exercise 1.** Double y.", "print(y)"]
    assert "secret" not in path.read_text()


def test_a_students_work_is_kept_and_named(toy, tmp_path, capsys):
    toy("01_one", "1")
    toy("02_two", "2")
    (tmp_path / "01_one.ipynb").write_text("my answers")
    assert main(["handout", str(tmp_path)]) == 0
    assert (tmp_path / "01_one.ipynb").read_text() == "my answers"
    assert nbformat.read(tmp_path / "02_two.ipynb", 4).cells[0].source == "2"
    assert f"Kept {tmp_path / '01_one.ipynb'}" in capsys.readouterr().out


def test_a_file_in_place_of_the_folder_gets_one_line(toy, capsys):
    path = toy("01_one", "1")
    assert main(["handout", str(path)]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert path.name in line
