"""A world with widgets, which notes the events that its fixed and frame systems get."""

import stepframe as sf

EVENTS = sf.Changed, sf.Clicked, sf.Dropped


def told(world):
    """As (name, value), with "click" for a click and the target's name for a drop."""
    found = []
    for event in world.events(object):
        if isinstance(event, sf.Dropped):
            found.append((world.name(event.source), event.target and world.name(event.target)))
        elif isinstance(event, EVENTS):
            found.append((event.name, getattr(event, "value", "click")))
    return found


class Screen:
    def __init__(self, setup=None, **options):
        self.fixed, self.frame = [], []
        self.game = sf.Game(
            setup,
            fixed=[lambda world: self.fixed.extend(told(world)), *options.pop("fixed", ())],
            frame=[lambda world: self.frame.extend(told(world)), *options.pop("frame", ())],
            **options,
        )
        self.world = self.game.start()
        self.input = self.world.input

    def __getitem__(self, name):
        """The widget of the entity with that name."""
        parts = self.world.components(self.world.find(name))
        return next(part for part in parts.values() if hasattr(part, "focused"))

    def point(self, name, across=0.5, down=0.5):
        x, y, width, height = sf.hud_rect(self.world, name)
        self.input.move_mouse(0, 0, to=(x + across * width, y + down * height))

    def run(self, frames=1):
        for _ in range(frames):
            self.world.advance(1 / 60)

    def click(self, *where):
        self.point(*where)
        self.input.press("mouse_left")
        self.input.release("mouse_left")
        self.run()

    def focused(self):
        found = [e for e, _ in self.world.query(sf.Hud) if self.world.name(e)]
        names = [self.world.name(entity) for entity in found]
        return [name for name in names if self._has_focus(name)]

    def _has_focus(self, name):
        parts = self.world.components(self.world.find(name)).values()
        return any(getattr(part, "focused", False) for part in parts)


def form(world, *marks):
    """One of each widget in a column, the first with the focus."""
    column = world.spawn(sf.Hud(offset=(100, 20), stack="column"), *marks, name="form")
    widgets = {
        "volume": sf.Slider(0.5, focused=True),
        "mute": sf.Checkbox(),
        "level": sf.Choice(["low", "mid", "high"]),
        "who": sf.TextField(),
        "ok": sf.Button(),
        "bag": sf.ItemSlot("sword"),
        "belt": sf.ItemSlot(),
    }
    for name, widget in widgets.items():
        size = (24, 24) if name == "mute" else (200, 30)
        world.spawn(sf.Hud(size=size), widget, parent=column, name=name)
