"""The pages of migration results."""
