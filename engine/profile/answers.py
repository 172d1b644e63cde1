"""What a game's systems learn from its slots. A recording keeps it, so a replay needs no folder.

A question is a string such as "save quick". Its answer is bytes, or the message of an error.
"""

import base64
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from stepframe.engine import checks
from stepframe.engine.errors import AssetError


class Answer(NamedTuple):
    question: str
    turn: int
    """How often the question had been asked before. The answer holds until a later one."""
    content: bytes
    error: str | None

    def line(self) -> list[Any]:
        return ["answer", *self[:2], base64.b64encode(self.content).decode(), self.error]

    @staticmethod
    def checked(question: Any, turn: Any, content: Any, error: Any) -> "Answer":
        """From a file."""
        return Answer(
            checks.instance(question, str, "A question"),
            checks.integer(turn, "A question's turn", 0),
            base64.b64decode(content, validate=True),
            None if error is None else checks.instance(error, str, "An answer's error"),
        )

    def give(self) -> bytes:
        if self.error is not None:
            raise AssetError(self.error)
        return self.content


class Answers:
    """For a live world: it finds each answer, and passes on those that are new."""

    def __init__(self) -> None:
        self.early: list[Answer] = []
        """Those of `setup`, which runs before a recording can begin."""
        self.listener: Callable[[Answer], object] | None = None
        self._turns: Counter[str] = Counter()
        self._latest: dict[str, Answer] = {}

    def ask(self, question: str, find: Callable[[], bytes]) -> bytes:
        if self.listener is None:
            return find()
        turn = self._next_turn(question)
        try:
            answer = Answer(question, turn, find(), None)
        except AssetError as error:
            answer = Answer(question, turn, b"", str(error))
        if question not in self._latest or self._latest[question][2:] != answer[2:]:
            self._latest[question] = answer
            self.listener(answer)
        return answer.give()

    def _next_turn(self, question: str) -> int:
        self._turns[question] += 1
        return self._turns[question] - 1


class RecordedAnswers(Answers):
    """For a replay. A question that the recording lacks goes to the replay's own shelf."""

    def __init__(self, answers: Iterable[Answer]) -> None:
        super().__init__()
        self._recorded: dict[str, list[Answer]] = {}
        for answer in answers:
            self._recorded.setdefault(answer.question, []).append(answer)

    def ask(self, question: str, find: Callable[[], bytes]) -> bytes:
        given = self._recorded.get(question, [])
        count = bisect_right(given, self._next_turn(question), key=lambda answer: answer.turn)
        return given[count - 1].give() if count else find()
