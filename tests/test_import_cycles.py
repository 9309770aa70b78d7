from graphlib import TopologicalSorter

import grimp


def test_there_is_no_import_cycle():
    """Lazy imports and those for types count too. A failure names the modules of one cycle."""
    graph = grimp.build_graph("superagent", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("superagent.core.errors") < order.index("superagent.app")
