"""Run independent tasks on local processes, threads or a Dask cluster, and survive the loss of workers."""
