"""What each state shows. A state owns what it spawns, so nothing here cleans up."""

import stepframe as sf
from stepframe.demos import knight, synth
from stepframe.demos.arena import level, options, rules
from stepframe.demos.common import backs_out

GOLD, INK = "#ffd45e", "#141a2b"


def show_menu(world: sf.World) -> None:
    rules.spawn_hero(world, sf.Transform((0, 0, 0), sf.Quat.from_euler(y=3.55)))
    level.stack_crates(world)
    for rank, place in enumerate([(1.3, 0, -0.3), (-0.6, 0, -4.2), (3.6, 0, -6)]):
        rules.spawn_slime(world, rank, place)
    for pose, _ in world.columns(sf.Transform, rules.Slime):
        pose.rotate((0, 1, 0), 2.8)
    eye = sf.Transform((-0.9, 1.35, 3.9))
    eye.look_at((-0.75, 1.15, 0))
    world.spawn(eye, sf.Camera(0.8))
    panel = menu(world, "ARENA", "Three waves of slimes. One sword.", "Play", "Quit", "Settings")
    table = world.spawn(sf.Hud("top", stack="row", gap=14, padding=(0, 8)), parent=panel)
    actions = "\n".join(options.ACTION_LABELS.values())
    world.spawn(sf.Text(actions, 17, GOLD, align="right"), parent=table)
    # With a size of its own, no key's name can move a button.
    keys = sf.Hud(size=(220, 110)), sf.Text("", 17, "#c9d2e6", wrap=False)
    world.spawn(*keys, parent=table, name="controls")


def list_controls(world: sf.World) -> None:
    """As the player has bound them, and as their keyboard has them."""
    keys, lines = world.input, []
    for action in options.ACTION_LABELS:
        lines.append(
            " or ".join(filter(None, (keys.label(action), keys.label(action, gamepad=True))))
        )
    world.get(world.find("controls"), sf.Text).text = "\n".join(lines)


def begin_round(world: sf.World) -> None:
    world.set_resource(rules.Round())
    hero = rules.spawn_hero(world, sf.Transform((0, 0, 3)))
    level.stack_crates(world)
    rig = sf.Orbit(hero, 7.5, offset=(0, 1.8, 0), pitch=-0.38, min_pitch=-1.2, max_pitch=0, walls=0)
    world.spawn(sf.Camera(0.95), rig, name="camera")
    health = sf.Bar(1, "#e5484d", back_color=INK, radius=11), sf.Text("", 16)
    world.spawn(sf.Hud("top_left", (24, 24), size=(260, 22)), *health, name="health")
    world.spawn(sf.Hud("top", (0, 16)), label("", 26), name="wave")
    world.spawn(sf.Hud("top_right", (-24, 8)), label("", 40, GOLD), name="score")


def show_pause(world: sf.World) -> None:
    menu(world, "Paused", "The slimes will wait.", "Resume", "Restart", "Main menu", "Settings")


def show_settings(world: sf.World) -> None:
    place = sf.Hud("center", stack="column", gap=12, padding=(28, 18))
    panel = world.spawn(place, sf.Panel(f"{INK}f8", radius=18))
    world.spawn(sf.Hud("top"), sf.Text("Settings", 44, GOLD, line_spacing=0.85), parent=panel)
    sf.spawn_settings(world, panel, settings=options.SHOWN, actions=options.ACTION_LABELS)
    row = world.spawn(sf.Hud("top", stack="row", gap=12), parent=panel)
    for choice in ("Back", "Defaults"):
        box = sf.Hud(size=(200, 44))
        world.spawn(box, sf.Button(), sf.Text(choice, 22), parent=row, name=choice)


def celebrate(world: sf.World) -> None:
    end_round(world, knight.CHEER, synth.FANFARE)
    confetti = sf.Emitter(
        rate=90, lifetime=2.5, speed=(5, 9), spread=0.7, gravity=(0, -6, 0), drag=0.8,
        size=(0.2, 0.15, 0), color=("gold", "hotpink", "deepskyblue"),
    )  # fmt: skip
    world.spawn(sf.Transform((0, 2.5, 0)), confetti, parent=world.find("hero"))


def collapse(world: sf.World) -> None:
    end_round(world, knight.FALL, synth.LAMENT)


def end_round(world: sf.World, clip: sf.Clip, sound: sf.Sound) -> None:
    animator = world.get(world.find("hero"), sf.Animator)
    animator.stop(fade=0.2)
    animator.play(clip, fade=0.2, loop=clip is knight.CHEER)
    sf.play_sound(world, sound)
    world.get(world.find("camera"), sf.Orbit).sensitivity = 0
    update_hud(world)
    world.spawn(sf.Timer(1.2), name="breather")


def show_result(world: sf.World) -> None:
    """After a breather, or the click of a last slash would land on a button."""
    if world.get(world.find("breather"), sf.Timer).fired:
        title = "Victory!" if world.state == "won" else "Slimed!"
        points = f"{world.resource(rules.Round).score:,} points"
        menu(world, title, points, "Play again", "Main menu")


def label(text: str, size: float, color: str = "white") -> sf.Text:
    return sf.Text(text, size, color, outline=size / 14, outline_color=INK)


def menu(world: sf.World, title: str, remark: str, *choices: str) -> int:
    place = sf.Hud("left", (64, 0), stack="column", gap=12, padding=(44, 28))
    panel = world.spawn(place, sf.Panel(f"{INK}f8", radius=18))
    world.spawn(sf.Hud("top"), sf.Text(title, 72, GOLD, line_spacing=0.85), parent=panel)
    world.spawn(sf.Hud("top", padding=(0, 6)), sf.Text(remark, 20), parent=panel)
    for choice in choices:
        button = sf.Button(focused=choice == choices[0])
        box = sf.Hud("top", size=(280, 50))
        world.spawn(box, button, sf.Text(choice, 24), parent=panel, name=choice)
    return panel


def use_menus(world: sf.World) -> None:
    chosen = {click.name for click in world.events(sf.Clicked)}
    if chosen:
        sf.play_sound(world, synth.CHIME, pitch=0.5)
    if chosen & {"Play", "Play again", "Restart"}:
        world.set_state("playing")
    elif "Main menu" in chosen:
        world.set_state("menu")
    elif "Quit" in chosen:
        world.emit(sf.Quit())
    elif "Settings" in chosen:
        world.push_state("settings")
    elif "Defaults" in chosen:
        world.settings.reset()
    elif world.state in ("paused", "settings") and (
        chosen & {"Resume", "Back"} or backs_out(world)
    ):
        world.pop_state()


def announce(world: sf.World) -> None:
    for wave in world.events(rules.WaveBegan):
        words = "Final wave" if wave.number == len(rules.WAVES) else f"Wave {wave.number}"
        world.spawn(sf.Hud((0.5, 0.22)), label(words, 64, GOLD), sf.Timer(2, despawn=True))


def update_hud(world: sf.World) -> None:
    state, health = world.resource(rules.Round), world.find("health")
    world.get(health, sf.Bar).value = state.health / rules.HEALTH
    world.get(health, sf.Text).text = str(max(state.health, 0))
    world.get(world.find("score"), sf.Text).text = f"{state.score:,}"
    wave = f"Wave {max(state.wave, 1)} of {len(rules.WAVES)}  ·  {world.count(rules.Slime)} left"
    world.get(world.find("wave"), sf.Text).text = wave


def capture_mouse(world: sf.World) -> None:
    world.input.capture_mouse = world.state == "playing"
