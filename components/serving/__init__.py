"""What the steps and their clients share about a served model."""
