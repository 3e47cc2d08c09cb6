"""What runs, and where: the configuration, the DAG, its runners and the command line."""
