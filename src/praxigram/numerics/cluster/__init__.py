"""The parallel map on a Dask cluster. Needs the extra `cluster`."""
