"""What a world is made of. None of these refers to the world, so a dropped one is freed at once."""

from stepframe.engine.clock.clock import Clock
from stepframe.engine.clock.phase import Phase
from stepframe.engine.input.keys import Actions
from stepframe.engine.input.seats import Seats
from stepframe.engine.input.state import Input
from stepframe.engine.snapshot.pages import Pages
from stepframe.engine.snapshot.snapshot import Part
from stepframe.engine.world.blueprint import Blueprint
from stepframe.engine.world.entities import Entities
from stepframe.engine.world.esper_context import EsperContext
from stepframe.engine.world.events import Events
from stepframe.engine.world.natives import Natives
from stepframe.engine.world.population import Population
from stepframe.engine.world.queries import Queries
from stepframe.engine.world.resources import Resources
from stepframe.engine.world.schedule import AddedProcessors, Schedule
from stepframe.engine.world.shown_events import PlayersEvents
from stepframe.engine.world.states import States
from stepframe.engine.world.surroundings import Chance, Controls, Time
from stepframe.engine.world.takes import Takes


class Parts:
    def __init__(
        self, blueprint: Blueprint, seed: int, clock: Clock, actions: Actions | None
    ) -> None:
        self.blueprint = blueprint
        self.phase = Phase()
        self.esper = EsperContext()
        self.clock = clock
        self.input = Input(actions, blueprint.settings)
        self.input._phase, self.input._clock = self.phase, clock
        self.chance = Chance(seed)
        self.entities = Entities(self.esper, self.phase)
        self.queries = Queries(self.entities)
        self.population = Population(self.entities)
        self.resources = Resources()
        self.schedule = Schedule(blueprint, self.esper)
        self.states = States(blueprint.states, self.schedule)
        self.takes = Takes(clock, self.entities)
        self.events = Events(self.schedule, clock._max_steps)
        if blueprint.players:
            self.events = PlayersEvents(self.schedule, self.input, self.takes)
        self.input._seats = Seats(blueprint.players or 0, self.events.add)
        self.natives = Natives(blueprint.natives)
        self.array_pages, self.column_pages = Pages(), Pages()
        """The latest copies of the game's large arrays, and of the columns that were summed."""
        self.stateful: tuple[Part, ...] = (
            self.takes,
            Time(clock),
            Controls(self.input),
            self.chance,
            self.states,
            self.population,
            self.resources,
            self.schedule,
            self.events,
            self.natives,
            AddedProcessors(self.esper, self.schedule),
        )
        """All simulation state. This is the order of a document's keys, which checksums hash."""
