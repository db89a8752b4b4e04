"""The `simstudy` command. Heavy modules are imported inside the handlers."""
