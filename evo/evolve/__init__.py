"""The loop: diagnose, attribute, patch, gate."""
