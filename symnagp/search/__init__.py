"""The default search. Its entry point is `run_search`, in `engine`."""
