"""The bundled searches."""

from selectfw.plugin import Search, hookimpl
from selectfw_plugins.searches.exhaustive import Exhaustive
from selectfw_plugins.searches.sequential import Backward, Forward, Stepwise
from selectfw_plugins.searches.thorough import Thorough


@hookimpl
def selectfw_searches() -> list[Search]:
    return [Forward(), Backward(), Stepwise(), Exhaustive(), Thorough()]
