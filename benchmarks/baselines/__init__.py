"""The alternatives, written as a competent user would from their tutorials."""
