"""Train a walker for reach.py with RLlib's PPO, while Ray's workers play the episodes.

Without --address it starts a cluster on 127.0.0.1 that reaches nothing beyond this machine.
"""

import argparse
import os
from pathlib import Path
from unittest.mock import patch

# Ray reads these as it is imported, and its processes inherit them.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
# Despite its name, this counts on Linux too. Without it, Ray finds this machine's outer address by
# connecting a socket to a public DNS server, and listens there even if it is given 127.0.0.1.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

import ray
import reach
from ray._private.node import Node
from ray.rllib.algorithms.ppo import PPOConfig
from ray.tune import register_env

SOURCES = {"working_dir": str(Path(__file__).parent)}
"""Ray sends this folder to its workers, so that they can import the game."""


def start_on_this_machine(workers):
    # Even with no dashboard and no usage reports, Ray starts the dashboard's process, which asks
    # three clouds' metadata servers where it is. No setting stops that, and training needs none.
    with patch.object(Node, "start_api_server"):
        ray.init(
            "local",
            _node_ip_address="127.0.0.1",
            include_dashboard=False,
            num_cpus=workers + 1,
            num_gpus=0,
            resources={"TPU": 0},  # It would ask Google's metadata server about one.
            object_store_memory=200_000_000,
            runtime_env=SOURCES,
        )


def new_algorithm(workers):
    register_env("reach", lambda _: reach.make_env())
    return (
        PPOConfig()
        .environment("reach", normalize_actions=False)
        .env_runners(num_env_runners=workers, num_envs_per_env_runner=16, sample_timeout_s=600)
        .training(train_batch_size_per_learner=4096, minibatch_size=512, num_epochs=6)
        .training(lr=1e-3, gamma=0.98, lambda_=0.95)
        .rl_module(model_config={"fcnet_hiddens": [64, 64], "vf_share_layers": False})
        .debugging(seed=0)
        .build_algo()
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--iterations", type=int, default=12)
    parser.add_argument("--address", help="of a cluster that you have started, as HOST:PORT")
    flags = parser.parse_args()
    if flags.address:
        ray.init(flags.address, runtime_env=SOURCES)
    else:
        start_on_this_machine(flags.workers)
    try:
        algorithm = new_algorithm(flags.workers)
        places = algorithm.env_runner_group.foreach_env_runner(
            lambda _: f"process {os.getpid()} on {ray.util.get_node_ip_address()}",
            local_env_runner=False,
        )
        print(f"Workers: {', '.join(places)}")
        for _ in range(flags.iterations):
            played = algorithm.train()["env_runners"]
            steps, mean = played["num_env_steps_sampled_lifetime"], played["episode_return_mean"]
            print(f"{steps:9,.0f} steps, mean return {mean:5.2f}", flush=True)
        algorithm.stop()
    finally:
        ray.shutdown()  # It ends the processes that `ray.init` started, and no others.


if __name__ == "__main__":
    main()
