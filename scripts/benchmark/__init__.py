"""simstudy beside its peers, on the same work in the same run. Run `python -m scripts.benchmark`."""
