"""The data of each replication, and the random streams behind them."""
