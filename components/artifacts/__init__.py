"""What passes between the steps, and the TFX plumbing that they share."""
