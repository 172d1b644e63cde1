import json
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from support.display import PATIENCE, running, wait_for, without_display, x_display

PROBE = Path(__file__).with_name("probe.py")


@pytest.fixture(scope="module")
def display():
    with x_display() as display:
        yield display


class Launched:
    """A game in a process of its own. `frames` reads what probe.py prints."""

    def __init__(self, process, out, err):
        self.process, self._out, self._err = process, out, err
        self._seen = self._parsed = 0
        self._lines = []

    @property
    def stdout(self):
        return self._out.read_text("utf-8")

    @property
    def stderr(self):
        lines = self._err.read_text("utf-8").splitlines(keepends=True)
        return "".join(line for line in lines if "compiling kernels" not in line)

    def lines(self):
        """Only what is new is parsed, since tests poll this a hundred times a second."""
        new = self.stdout[self._parsed :].split("\n")[:-1]
        self._parsed += sum(len(line) + 1 for line in new)
        self._lines += (json.loads(line) for line in new if line.startswith("{"))
        return self._lines

    def frames(self):
        return self.lines()[1:]

    def until(self, **wanted):
        """The frames since the last call, up to the first with these values."""

        def found():
            ended = self.process.poll() is not None
            frames = self.frames()[self._seen :]
            for count, frame in enumerate(frames, 1):
                if all(frame[name] == value for name, value in wanted.items()):
                    self._seen += count
                    return frames[:count]
            assert not ended, self.stderr

        patience = 20 if self._seen > 1 else PATIENCE
        return wait_for(found, lambda: f"{wanted} after {self.frames()[-1:]}", patience)

    def settle(self):
        """Let a few more frames be drawn. Returns the frames since the last call."""
        seen, self._seen = self._seen, len(self.frames())
        for _ in range(3):
            self.until()
        return self.frames()[seen : self._seen]

    def wait(self):
        return self.process.wait(PATIENCE)


@pytest.fixture
def launch(tmp_path):
    """`launch(*flags)` starts probe.py, or `script`, in an empty folder."""
    with ExitStack() as stack:

        def start(*flags, script=(PROBE,), on=None, **variables):
            env = (on.env if on else without_display()) | variables
            number = len(list(tmp_path.glob("*.out")))
            out, err = tmp_path / f"{number}.out", tmp_path / f"{number}.err"
            with out.open("w") as stdout, err.open("w") as stderr:
                command = [sys.executable, *map(str, (*script, *flags))]
                options = {"env": env, "cwd": tmp_path, "stdout": stdout, "stderr": stderr}
                return Launched(stack.enter_context(running(command, **options)), out, err)

        yield start
