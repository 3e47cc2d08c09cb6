"""Running the pipeline's steps, and what a run comes to."""
