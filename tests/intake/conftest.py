from tests.support.reading import course  # noqa: F401
