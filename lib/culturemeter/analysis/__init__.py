"""Metrics and significance tests: pure functions from `answers` to `estimates`."""
