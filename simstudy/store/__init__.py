"""The results folder: finished work as it arrives, and the tables that a run publishes."""
