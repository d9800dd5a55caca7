"""The terminal summary."""


def test_a_long_message_keeps_its_answer(run):
    header = "a header that goes on " * 20 + "and ends"
    rules = f"rules: [{{name: sum, check: '`{header}` == a + b'}}]"
    text = run(f"a,b,{header}\n1.0,2.0,3.0\n2.0,2.5,45\n4.0,1.5,5.5\n", rules).text
    assert "and ends is 45, but a + b gives 4.5: a slipped decimal point? Suggested 4.5." in text


def test_a_huge_cell_does_not_flood_the_terminal(run):
    text = run(f"x\n1\n{'word ' * 5000}\n", "columns: {x: {type: float}}").text
    assert "not a number" in text
    assert max(map(len, text.splitlines())) <= 600
