"""The data of each replication, a block at a time."""
