"""Tests that need Stable-Baselines3 or moviepy: python3 run.py train test"""

import numpy as np
import pytest
import reach
from gymnasium.wrappers import RecordVideo
from moviepy import VideoFileClip
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import VecMonitor, VecNormalize


def test_stable_baselines_checker_passes():
    check_env(reach.make_env())


def test_its_vector_interface_gets_the_ends_of_episodes():
    env = VecNormalize(VecMonitor(reach.make_vector_env(2).for_stable_baselines()))
    env.seed(3)
    env.reset()
    ends = {}

    for _ in range(120):  # Agent 0 stands until its time is up, and agent 1 walks into things.
        before = env.get_original_obs()
        _, _, dones, infos = env.step(np.float32([[0, 0], [1, 0]]))
        ends |= {agent: infos[agent] for agent in np.flatnonzero(dones)}

    assert (ends[0]["TimeLimit.truncated"], ends[0]["episode"]["l"]) == (True, 120)
    assert (ends[1]["TimeLimit.truncated"], ends[1]["is_success"]) == (False, False)
    last = env.unnormalize_obs(ends[0]["terminal_observation"])
    assert last == pytest.approx(before[0], abs=1e-3)
    assert env.get_original_obs()[0] != pytest.approx(before[0], abs=1e-3)


def test_a_vector_environment_has_a_picture_for_each_agent():
    env = reach.make_vector_env(2, render_mode="rgb_array", render_size=(64, 48))
    env.reset()

    assert np.shape(env.render()) == (2, 48, 64, 3)
    assert env.for_stable_baselines().render().any()
    env.close()


def test_gymnasiums_video_wrapper_films_an_episode(tmp_path):
    env = reach.make_env(render_mode="rgb_array", render_size=(128, 80))
    with RecordVideo(env, str(tmp_path / "films")) as filmed:
        filmed.reset(seed=0)
        for _ in range(14):
            filmed.step(np.float32([0.05, 0]))
        last = env.render()
        assert len(filmed.recorded_frames) == 15

    with VideoFileClip(next(tmp_path.glob("films/*.mp4"))) as clip:
        assert (clip.size, clip.fps) == ([128, 80], 15)
        assert np.abs(clip.get_frame(0.9).astype(int) - last).mean() < last.mean() / 4
