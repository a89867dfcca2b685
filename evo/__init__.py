"""An ontology for data agents that builds itself, lives in git, and improves one gated commit at a time."""
