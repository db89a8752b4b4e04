"""Built-in scenarios: laws of the data whose true curve is known."""
