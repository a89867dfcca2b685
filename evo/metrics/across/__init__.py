"""Metrics that span sources. Each side is aggregated where it lives, and the sides are joined in DuckDB."""
