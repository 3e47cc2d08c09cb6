"""The pipeline on open-source Kubeflow: compiling it, sending it, and what runs in its pods."""
