"""Sphinx's settings. Build the site with `sphinx-build -W docs site`."""

from pygments.lexers import TextLexer

from bandit_abm import __version__
from bandit_abm.spec.catalog import describe

project, version, release = "bandit_abm", __version__, __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
html_theme, html_title = "furo", f"bandit_abm {__version__}"
html_static_path, html_css_files = ["style"], ["wide.css"]
html_show_copyright = html_copy_source = False
myst_heading_anchors = 3
smartquotes = False  # or --runs would get a dash
default_role = "code"
napoleon_use_ivar, napoleon_attr_annotations = True, False
add_module_names = False
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"


def is_named(thing):
    return isinstance(thing, type) and thing in getattr(thing, "registry", {}).values()


def with_its_fields(app, what, name, thing, options, signature, returns):
    """A rule or a kind of arms takes its declared fields."""
    if is_named(thing):
        return describe(thing).signature.removeprefix(thing.notation_name) or "()", None
    return None


def with_its_notation(app, what, name, thing, options, lines):
    if is_named(thing):
        entry = describe(thing)
        facts = {"Written": f"`{entry.name}`", "Rule": entry.rule, "Source": entry.source}
        lines[:] = [entry.summary, "", *(f":{name}: {fact}" for name, fact in facts.items() if fact), ""]


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("autodoc-process-signature", with_its_fields)
    app.connect("autodoc-process-docstring", with_its_notation)
