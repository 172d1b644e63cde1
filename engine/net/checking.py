"""Finding a desync, and its first tick. A host has an `Examiner` for each guest's `Witness`.

Both keep their snapshots back to the last tick that agreed. The guest does the comparing, so a host
never reads a guest's state.
"""

from collections import deque

from stepframe.engine.errors import Error
from stepframe.engine.net.line import printable
from stepframe.engine.net.link import Link
from stepframe.engine.net.messages import Agreed, Ask, Check, Differs, Evidence, Finding
from stepframe.engine.net.packing import ProtocolError
from stepframe.engine.net.peer import MOST_LEAD, Desync
from stepframe.engine.net.simulation import Simulation
from stepframe.engine.net.timeline import CHECK_EVERY, Timeline


def save_or_nothing(simulation: Simulation) -> bytes:
    try:
        return simulation.save()
    except Error:
        return b""


class Examiner:
    def __init__(self, link: Link, timeline: Timeline, tick: int) -> None:
        """The guest begins with the state of `tick`."""
        self.first_open = tick
        """The first tick that is not known to agree."""
        self.has_agreed = False
        self._link, self._timeline = link, timeline
        self._checks: deque[Check] = deque()
        self._last_checked = tick - 1
        self._differs_at: int | None = None
        self._asked: int | None = None

    @property
    def is_explaining(self) -> bool:
        return self._differs_at is not None

    def take_check(self, check: Check) -> None:
        if self.is_explaining:
            return
        is_in_turn = self._last_checked < check.tick <= self._last_checked + CHECK_EVERY
        if not is_in_turn or check.tick > self._timeline.streams[0].last + MOST_LEAD:
            raise ProtocolError("a checksum out of turn")
        self._last_checked = check.tick
        self._checks.append(check)

    def compare(self) -> None:
        timeline = self._timeline
        while self._checks and self._checks[0].tick <= timeline.confirmed:
            tick, checksum = self._checks.popleft()
            if tick not in timeline.checksums:
                raise ProtocolError("the checksum of a tick that has none")
            if checksum == timeline.checksums[tick]:
                self.first_open, self.has_agreed = tick + 1, True
                self._link.say(Agreed(tick))
            else:
                self._list_checksums(tick)

    def answer(self, ask: Ask) -> None:
        is_awaited = self._differs_at is not None and self._asked is None
        if not is_awaited or not self.first_open <= ask.tick <= (self._differs_at or 0):
            raise ProtocolError("a question out of turn")
        self._asked, simulation = ask.tick, self._timeline.simulation
        with self._timeline.visiting() as go_to:
            go_to(ask.tick)
            self._timeline.checksums[ask.tick] = simulation.checksum()
            self._link.say(Evidence(simulation.summary(), save_or_nothing(simulation)))

    def conclude(self, finding: Finding, player: int | None) -> Desync:
        if (tick := self._asked) is None:
            raise ProtocolError("a finding out of turn")
        self.first_open, self._last_checked = tick, tick - 1
        self._differs_at = self._asked = None
        return Desync(tick, player, printable(finding.difference))

    def _list_checksums(self, last: int) -> None:
        checksums = []
        with self._timeline.visiting() as go_to:
            for tick in range(self.first_open, last):
                go_to(tick)
                checksums.append(self._timeline.simulation.checksum())
        self._link.say(Differs(self.first_open, (*checksums, self._timeline.checksums[last])))
        self._differs_at = last
        self._checks.clear()


class Witness:
    def __init__(self, link: Link, timeline: Timeline) -> None:
        self.first_open = timeline.present
        """The first tick that is not known to agree."""
        self.agreed: tuple[int, bytes] | None = None
        """The latest tick that does, and its checksum."""
        self._link, self._timeline = link, timeline
        self._last_checked = timeline.present - 1
        self._asked: int | None = None

    def send_checks(self) -> None:
        timeline = self._timeline
        if self._asked is None:
            for tick in range(self._last_checked + 1, timeline.confirmed + 1):
                if tick in timeline.checksums:
                    self._link.say(Check(tick, timeline.checksums[tick]))
                    self._last_checked = tick

    def take_agreement(self, agreed: Agreed) -> None:
        tick, checksums = agreed.tick, self._timeline.checksums
        is_awaited = self._asked is None and self.first_open <= tick <= self._last_checked
        if not is_awaited or tick not in checksums:
            raise ProtocolError("an agreement out of turn")
        self.first_open, self.agreed = tick + 1, (tick, checksums[tick])

    def find_first_tick(self, differs: Differs) -> None:
        last = differs.first + len(differs.checksums) - 1
        is_awaited = self._asked is None and differs.first == self.first_open
        if not is_awaited or not differs.first <= last <= self._last_checked:
            raise ProtocolError("checksums out of turn")
        with self._timeline.visiting() as go_to:
            for tick, checksum in enumerate(differs.checksums, differs.first):
                go_to(tick)
                if checksum != self._timeline.simulation.checksum():
                    break
        self._asked = tick
        self._link.say(Ask(tick))

    def explain(self, evidence: Evidence, player: int | None) -> Desync:
        """The host is told too. Checks begin again at that tick, once its state is replaced."""
        if (tick := self._asked) is None:
            raise ProtocolError("evidence out of turn")
        simulation = self._timeline.simulation
        with self._timeline.visiting() as go_to:
            go_to(tick)
            difference = printable(simulation.difference(evidence.summary))
            own_save = save_or_nothing(simulation)
        self._link.say(Finding(difference))
        self.first_open, self._last_checked, self._asked = tick, tick - 1, None
        return Desync(tick, player, difference, evidence.save, own_save)
