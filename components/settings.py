"""What ties an element of the HUD to one of the player's settings or keys."""

from typing import Literal

from stepframe.engine import checks
from stepframe.engine.input.places import WAYS
from stepframe.engine.storage.interned import SharedComponent


class ForSetting(SharedComponent):
    """Makes its entity's `Slider`, `Checkbox`, `Choice` or `TextField` show and change a setting.

    On an entity with no widget, its `Text` shows the value.
    """

    name: str

    def __init__(self, name: str) -> None:
        self._freeze(name=checks.instance(name, str, "ForSetting.name"))


class ForKey(SharedComponent):
    """Makes its entity's `Text` show one key of an action, and a click on its `Button` rebind that.

    The fields are the arguments of `world.input.bind_next`. `prompt` is shown during the wait.
    """

    action: str
    index: int
    direction: str | None
    prompt: str

    def __init__(
        self,
        action: str,
        index: int = 0,
        direction: Literal["up", "down", "left", "right"] | None = None,
        *,
        prompt: str = "Press a key…",
    ) -> None:
        self._freeze(
            action=checks.instance(action, str, "ForKey.action"),
            index=checks.integer(index, "ForKey.index", 0),
            direction=None
            if direction is None
            else checks.choice(direction, "ForKey.direction", WAYS),
            prompt=checks.instance(prompt, str, "ForKey.prompt"),
        )
