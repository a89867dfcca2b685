"""From questions to scores."""
