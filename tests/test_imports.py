"""No module imports itself by way of others, counting the imports inside functions and those made only for types."""

from graphlib import CycleError, TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("teamlens", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def cycle_in(imports):
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def test_there_is_no_import_cycle(imports):
    assert cycle_in(imports) is None


def test_an_import_inside_a_function_counts(imports):
    assert cycle_in(imports | {"teamlens.pipeline.run": {"teamlens.pipeline.course"}})
