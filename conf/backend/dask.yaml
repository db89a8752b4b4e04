# A Dask cluster: a local one, or the scheduler at backend.address.
name: dask
address: null
