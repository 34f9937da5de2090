"""The search that `new-plugin` writes, as an object."""

from selectfw.cli.new_plugin import Kind, _files

_names = {}
exec(_files("beam", Kind.search, "selectfw_beam")["src/selectfw_beam/__init__.py"], _names)
Beam = _names["BeamSearch"]
