"""A dbt project as the owner of descriptions, tests and metrics. Its Jinja is matched, and never evaluated."""
