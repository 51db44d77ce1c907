from graphlib import TopologicalSorter

import pytest

grimp = pytest.importorskip("grimp")  # it comes with import-linter
pytestmark = pytest.mark.slow


def test_no_file_imports_one_that_imports_it():
    graph = grimp.build_graph("edusim", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    in_order = list(TopologicalSorter(imports).static_order())  # a circle raises, and is named
    assert in_order.index("edusim.core.task") < in_order.index("edusim.study.record")
