"""The one background job beside the workers. Start at `job.py`."""
