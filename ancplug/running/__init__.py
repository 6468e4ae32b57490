"""Where work runs: worker processes, clusters, scratch files and saved work."""
