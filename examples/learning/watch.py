"""Watch a policy that train.py saved play reach.py, room after room. It takes any game's flags."""

import argparse
from pathlib import Path

import reach
import train
from stable_baselines3 import PPO

from stepframe import learning

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--policy", type=Path, default=train.OUT / "policy.zip")
    flags, for_the_game = parser.parse_known_args()
    if not flags.policy.exists():
        parser.error(f"there is no {flags.policy}. First run: python3 run.py train")
    policy = train.best_guess(PPO.load(flags.policy, device="cpu"))
    pilot = learning.pilot(policy, reach.observe, actions=["move"], repeat=reach.REPEAT)
    reach.make_game(pilot).run(for_the_game)
