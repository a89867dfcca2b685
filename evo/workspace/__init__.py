"""A workspace on disk and in git: settings, ontology files, workloads, round records and trajectories."""
