"""The worker's side: loading code, and answering jobs."""
