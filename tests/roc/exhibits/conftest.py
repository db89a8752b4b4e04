from tests.report.conftest import study

__all__ = ["study"]
