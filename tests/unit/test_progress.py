import time

from crosshost.cli.progress import ProgressDisplay


def test_a_log_gets_a_rare_plain_line_and_none_while_a_question_waits(capsys):
    display, start = ProgressDisplay(), time.monotonic()
    display.update("cart\x1b[2J", 1200, 5000)
    for second in range(1, 70):
        display.draw(start + second)
    lines = ["0:00:30 cart\\u001b[2J 1,200/5,000", "0:01:00 cart\\u001b[2J 1,200/5,000"]
    assert capsys.readouterr() == ("", "\n".join(lines) + "\n")
    with display:
        with ProgressDisplay.out_of_the_way():
            pass
        display.draw(start + 1000)
    assert capsys.readouterr() == ("", "")
