"""What a reviewer reads: diffs, checks, pull requests and the report."""
