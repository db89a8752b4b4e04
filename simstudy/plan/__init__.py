"""From a `Study` to a `Plan`: code imported, lists crossed into cells, everything fingerprinted."""
