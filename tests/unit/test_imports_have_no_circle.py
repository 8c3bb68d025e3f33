from graphlib import TopologicalSorter

import grimp


def test_no_module_of_the_worker_imports_itself_through_others():
    """Imports within functions, and those for type checking alone, count too."""
    graph = grimp.build_graph("crosshost", cache_dir=None)
    modules = graph.find_descendants("crosshost.worker")
    imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(modules)
