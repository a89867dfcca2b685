"""Running an agent's Python on its results, where it can reach nothing else."""
