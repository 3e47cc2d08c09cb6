"""Scores the exported model and decides whether it may replace the served one."""
