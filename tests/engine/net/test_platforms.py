import json

import pytest

from stepframe.engine.net.platforms import disagreement, this_platform

LINUX = {"system": "Linux", "processor": "x86-64", "rapier3d": "0.36.1", "maths": "1"}
WINDOWS = LINUX | {"system": "Windows", "maths": "2"}


def test_a_machine_agrees_with_itself():
    sent = json.loads(json.dumps(this_platform()))

    assert sent.keys() == LINUX.keys()
    assert disagreement(this_platform(), sent, rigid_bodies=True, hinge_limits=True) is None


@pytest.mark.parametrize(
    ("theirs", "said"),
    [
        (LINUX | {"processor": "ARM64"}, "is x86-64 and the other ARM64"),
        (LINUX | {"rapier3d": "0.36.2"}, "rapier3d 0.36.1 and the other 0.36.2"),
    ],
)
def test_only_rigid_bodies_need_one_processor_and_one_rapier(theirs, said):
    assert disagreement(LINUX, theirs, rigid_bodies=False) is None
    assert said in disagreement(LINUX, theirs, rigid_bodies=True)


def test_only_the_limits_of_hinges_need_one_maths_library():
    assert disagreement(LINUX, WINDOWS, rigid_bodies=True) is None
    assert "Linux and Windows" in disagreement(LINUX, WINDOWS, rigid_bodies=True, hinge_limits=True)


@pytest.mark.parametrize("theirs", [None, [], {}, LINUX | {"processor": 64}])
def test_nonsense_from_a_peer_is_a_reason_too(theirs):
    assert "does not say" in disagreement(LINUX, theirs, rigid_bodies=False)


def test_a_peers_words_are_cut_short_and_made_harmless():
    said = disagreement(LINUX, LINUX | {"processor": "\x1b[2J" * 9999}, rigid_bodies=True)

    assert said.isprintable()
    assert len(said) < 200
