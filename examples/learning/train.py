"""Train a walker for reach.py with Stable-Baselines3's PPO, on many agents in one world.

It writes the policy, the learning curve and a recording of one episode to a folder.
"""

import argparse
import time
from pathlib import Path

import reach
import torch
from matplotlib.figure import Figure
from stable_baselines3 import PPO

OUT = Path("out/learning")
AGENTS, STEPS_IN_A_ROLLOUT = 256, 32
UNSEEN = 1_000_000
"""Training has seed 0. Tests have the seeds from here on, each of which is one room."""


def success_rate(policy, seeds):
    """The share of rooms in which a player with this policy arrives."""
    env, arrivals = reach.make_env(), 0
    for seed in seeds:
        play(env, policy, seed)
        arrivals += reach.has_arrived(env.world)
    return arrivals / len(seeds)


def play(env, policy, seed):
    observation, _ = env.reset(seed=seed)
    is_over = False
    while not is_over:
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        is_over = terminated or truncated


def best_guess(model):
    return lambda observation: model.predict(observation, deterministic=True)[0]


def walk_straight(observation):
    """A policy that does not look where it is going, to compare with."""
    return observation[-3:-1] * (1, -1)


def new_model(seed):
    return PPO(
        "MlpPolicy",
        reach.make_vector_env(AGENTS).for_stable_baselines(),
        n_steps=STEPS_IN_A_ROLLOUT,
        batch_size=1024,
        n_epochs=5,
        learning_rate=1e-3,
        gamma=0.98,
        policy_kwargs={"log_std_init": -0.7},
        seed=seed,
        device="cpu",
    )


def draw_curve(points, straight, path):
    steps, rates = zip(*points, strict=True)
    figure = Figure(figsize=(6.4, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot([each / 1000 for each in steps], [100 * each for each in rates], ".-", label="PPO")
    axes.axhline(100 * straight, color="grey", linestyle="--", label="Straight to the goal")
    axes.set(xlabel="Agent steps, in thousands", ylabel="Arrivals in unseen rooms, %")
    axes.set(ylim=(-2, 102))
    axes.grid(alpha=0.3)
    axes.legend(loc="center right")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=OUT)
    parser.add_argument("--rollouts", type=int, default=64, help="how long to train")
    parser.add_argument("--seed", type=int, default=0)
    flags = parser.parse_args()
    flags.out.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # The network is too small to gain from more.

    began, model, points = time.perf_counter(), new_model(flags.seed), []
    policy, watched = best_guess(model), range(UNSEEN, UNSEEN + 100)
    for rollouts in [*range(0, flags.rollouts, 8), flags.rollouts]:
        if steps := rollouts * AGENTS * STEPS_IN_A_ROLLOUT - model.num_timesteps:
            model.learn(steps, reset_num_timesteps=False)
        points.append((model.num_timesteps, success_rate(policy, watched)))
        seconds = time.perf_counter() - began
        print(f"{seconds:4.0f} s {model.num_timesteps:9,} steps {points[-1][1]:5.0%}", flush=True)

    model.save(flags.out / "policy.zip")
    draw_curve(points, success_rate(walk_straight, watched), flags.out / "curve.png")
    play(env := reach.make_env(), policy, UNSEEN)
    env.save_recording(flags.out / "episode.rec")
    final = success_rate(policy, range(watched.stop, watched.stop + 500))
    print(f"It arrives in {final:.1%} of 500 further rooms. See {flags.out}.")
    print(f"That took {time.perf_counter() - began:.0f} s, and {time.process_time():.0f} s of CPU.")
    return 0 if points[0][1] < 0.2 and final > 0.8 else 1


if __name__ == "__main__":
    raise SystemExit(main())
