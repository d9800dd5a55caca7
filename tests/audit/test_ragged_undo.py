"""`undo` gives a row's extra fields back to that row alone."""


def test_restored_csv_equals_the_ragged_input(cli, tmp_path):
    text = 'id,a,b\nA,1,2\nB,3,4,"5,6"\nC,6,"two\nlines"\nD,8,9,x,y\nE,1,3\nF,2,4\n'
    (tmp_path / "table.csv").write_text(text)
    cli("run", tmp_path / "table.csv", "--rules-only", "-o", tmp_path / "run")
    cli("undo", tmp_path / "run", "-o", tmp_path / "restored.csv")
    assert (tmp_path / "restored.csv").read_text() == text
