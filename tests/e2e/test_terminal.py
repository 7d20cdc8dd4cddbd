"""What a person at a terminal sees, read from an emulated screen."""

import fcntl
import os
import pty
import select
import signal
import struct
import termios

import pyte
import pytest
from support import ENV, PYTHON, ROOT, SHARED, STOKER, needs_shared, script, wait_until


class Terminal:
    def __init__(self, *words, rows=24, columns=80, **env):
        self.screen = pyte.HistoryScreen(columns, rows, history=10_000)
        self.stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self.pid, self.fd = pty.fork()
        if self.pid == 0:
            fcntl.ioctl(1, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
            os.chdir(ROOT)
            os.execve(
                STOKER, [STOKER, *map(str, words)], {**ENV, "TERM": "xterm", "NO_COLOR": "", **env}
            )

    def read(self):
        """False once nothing holds the terminal open."""
        if select.select([self.fd], [], [], 0.02)[0]:
            try:
                data = os.read(self.fd, 65536)
            except OSError:
                return False
            self.raw += data
            self.stream.feed(data)
        return True

    def finish(self):
        wait_until(lambda: not self.read(), 120)
        os.close(self.fd)
        return os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])

    def lines(self):
        columns = range(self.screen.columns)
        history = ["".join(row[x].data for x in columns) for row in self.screen.history.top]
        return [line.rstrip() for line in history + self.screen.display]


def test_the_live_line_leaves_the_output_whole_and_ctrl_c_arrives_once(tmp_path):
    path = script(
        tmp_path,
        """
        import signal, time, torch
        seen = []
        signal.signal(signal.SIGINT, lambda *_: seen.append(1))
        model = torch.nn.Linear(4, 1)
        optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
        step = 0
        while not seen:
            model(torch.ones(2, 4)).sum().backward()
            optimizer.step()
            print("line", end=" ", flush=True)
            time.sleep(0.01)
            print(step)
            step += 1
        time.sleep(0.4)
        print("interrupts", len(seen), "steps", step)
    """,
    )
    terminal = Terminal("run", "-o", tmp_path / "run", "--", PYTHON, path)
    try:
        wait_until(lambda: terminal.read() and terminal.raw.count(b"stoker: step") >= 2)
        assert terminal.screen.display[-1].startswith("stoker: step")
        os.write(terminal.fd, b"\x03")
        assert terminal.finish() == 0
    except BaseException:
        os.killpg(terminal.pid, signal.SIGKILL)
        raise

    lines = [line.replace("^C", "") for line in terminal.lines()]
    (closing,) = [line.split() for line in lines if line.startswith("interrupts")]
    steps = int(closing[3])
    assert closing[1] == "1"
    assert lines[:steps] == [f"line {step}" for step in range(steps)]
    assert not any("stoker: step" in line for line in lines)
    assert terminal.screen.margins in (None, (0, 23))


@pytest.mark.alone
def test_the_demo_is_explained_on_one_screen(tmp_path):
    command = [PYTHON, "examples/train_classifier.py", "--epochs", "1"]
    terminal = Terminal("run", "-o", tmp_path / "run", "--", *command)
    assert terminal.finish() == 0
    screen = "\n".join(terminal.screen.display)
    assert "The loop waits for data" in screen
    assert "(clean)" in screen and "stoker report " in screen


@needs_shared
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_trace_is_explained_on_one_screen(no_color):
    trace = SHARED / "traces/kineto/resnet50-v100-workers0.json.gz"
    terminal = Terminal("analyze", trace, NO_COLOR=no_color)
    assert terminal.finish() == 0
    assert terminal.screen.display[0].startswith("The GPU sits idle 29% of the time")
    assert (b"\x1b" in terminal.raw) == (not no_color)
