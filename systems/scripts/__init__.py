"""Scripts and tweens. They run before the game's systems, which so get their events at once.

running     the system: which scripts need Python, and in what order
table       the ops of every plan, as the kernels take them
advancing   going from one step of a script to the next
waiting     the steps that wait for something else: events, walks and clips
tweening    the tweens that no kernel can write
claims      taking a field over from the tweens of scripts that are not being counted
"""

from stepframe.components.scripts import steps
from stepframe.components.scripts.base import ScriptEntity
from stepframe.components.scripts.plan import ScriptPlan
from stepframe.components.scripts.script import Script, ScriptEnded
from stepframe.components.scripts.tween import Tween
from stepframe.engine.features.feature import Scheduled, newer_built_in
from stepframe.engine.snapshot.copies import SealedCopy
from stepframe.systems.scripts.running import run_scripts

scripts = newer_built_in(
    "scripts",
    fixed=[Scheduled(run_scripts, before="fixed", uses=[Script])],
    types=[
        *(Script, ScriptEnded, ScriptEntity, ScriptPlan, SealedCopy, Tween),
        *(steps.Call, steps.Emit, steps.PlayClip, steps.Repeat, steps.Together),
        *(steps.Wait, steps.WaitFor, steps.WaitUntil, steps.WalkTo),
    ],
)
