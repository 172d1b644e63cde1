"""The football demo, on one machine and online."""

import copy

import stepframe as sf
from stepframe import testing
from stepframe.demos import football


def heroes(world):
    return {owner.player: pose for _, pose, owner in world.query(sf.Transform, sf.ForPlayer)}


def test_a_pad_takes_the_field_with_its_first_move():
    world = football.game.start()
    world.step()
    assert list(heroes(world)) == [0]

    world.input.move_stick("left", 0, 1, pad=3)
    world.step(30)

    assert list(heroes(world)) == [0, 3]
    assert heroes(world)[3].position.z > -3
    assert heroes(world)[0].position.z == 6


def test_online_a_guests_goal_counts_once_and_is_heard_once_on_every_machine(monkeypatch):
    def setup(world):
        football.setup(world)
        world.get(world.find("ball"), sf.Transform).position = 1.5, football.BALL_RADIUS, -4.5

    game = copy.copy(football.game)
    game.setup = setup
    monkeypatch.setattr(football, "LENGTH", 14)
    match = testing.Match(game, 2, latency=0.06, jitter=0.02, loss=0.1)
    guest = match.peers[1]
    planners, heard = [sf.SoundPlanner(), sf.SoundPlanner()], [{}, {}]

    def play(seconds, **actions):
        guest.input.player(1).set(**actions)
        for _ in range(round(seconds * 60)):
            match.advance(1 / 60)
            for peer, planner, voices in zip(match.peers, planners, heard, strict=True):
                voices |= {each.id: each.sound for each in planner.plan(peer.world).voices}

    play(0.03, move=(0, 1))
    play(0.15, move=(0, 0))
    play(1.2, kick=True)
    match.settle()

    assert match.peers[0].rollbacks > 0
    assert [peer.world.resource(football.Score).goals for peer in match.peers] == [[0, 1]] * 2
    assert [list(each.values()) for each in heard] == [[football.THUD, football.WHISTLE]] * 2
    match.leave(guest)
    match.advance(0.3)
    assert list(heroes(match.peers[0].world)) == [0]
