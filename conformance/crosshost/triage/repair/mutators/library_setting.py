"""A known cause's rewrite outside all functions, such as a precision, if Python's values show a sign of it."""

from collections.abc import Iterator

from tree_sitter import Node

from crosshost.causes.shapes import shape_of, text_of
from crosshost.toolchain.probes.syntax import line_of, walk
from crosshost.triage.repair.edit import Change, Edit
from crosshost.triage.repair.mutator import Stage, mutator
from crosshost.triage.repair.mutators.remedies import REMEDIES
from crosshost.triage.repair.site import Site


@mutator(Stage.FILES)
def library_setting(node: Node, site: Site) -> Iterator[Edit]:
    if node != site.node:
        return
    script = site.script
    imports = [one for one in script.root.children if one.type == "import_statement"]
    for remedy in (remedy for remedy in REMEDIES if remedy.sign and remedy.sign.search(site.expected)):
        for one in walk(script.root, into_functions=False):
            codes = (code for code in remedy.rewrite(shape_of(one), one) if code != text_of(one))
            yield from (Edit.of(script, [(one, code)], remedy) for code in codes)
        # The rewrite of an import is a statement that sets the library up, after all the imports.
        for one in imports:
            end = imports[-1].end_byte
            for code in remedy.rewrite(shape_of(one), one):
                yield Edit(script, (Change(end, end, f"\n\n{code}"),), (line_of(one),), remedy)
