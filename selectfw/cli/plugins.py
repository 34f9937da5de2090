"""`selectfw plugins`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from selectfw.plugin import Parameter


def _parameter(parameter: "Parameter") -> str:
    tune, tuned = parameter.tune, ""
    if isinstance(tune, tuple):
        tuned = f" (tuned: {', '.join(map(str, tune))})"
    elif tune is not None:
        tuned = f" (tuned: {tune.low:g} to {tune.high:g})"
    return f"{parameter.name}={parameter.default}{tuned}{': ' * bool(parameter.doc)}{parameter.doc}"


def plugins() -> None:
    """List the installed plugins, with their parameters."""
    from selectfw.plugin import Classifier
    from selectfw.registry import installed
    from selectfw.report.terminal import Terminal
    from selectfw.spec.entries import summary_of

    registry = installed()
    terminal = Terminal()
    levels = {1: "level 1, refits", 2: "level 2, closed-form LOO", 3: "level 3, incremental LOO"}
    for shelf in registry.shelves:
        terminal.heading(shelf.plural.capitalize())
        for name, entry in sorted(shelf.installed.items()):
            plugin = entry.plugin
            speed = f"; {levels[plugin.level]}" if isinstance(plugin, Classifier) else ""
            terminal.line(f"  {name} ({entry.package} {entry.version}{speed})  {summary_of(plugin)}")
            for parameter in plugin.parameters:
                terminal.line(f"      {_parameter(parameter)}", "dim")
            if entry.remedy:
                terminal.line(f"      Not ready: it {entry.remedy}", "yellow")
    terminal.items("Broken", registry.broken)
