"""`selectfw plugins`."""

from typing import Any


def _parameter(parameter: Any) -> str:
    tune = parameter.tune
    tuned = ""
    if tune is not None:
        tuned = (
            f" (tuned: {', '.join(map(str, tune))})"
            if isinstance(tune, tuple)
            else f" (tuned: {tune.low:g} to {tune.high:g})"
        )
    return f"{parameter.name}={parameter.default}{tuned}{': ' * bool(parameter.doc)}{parameter.doc}"


def plugins() -> None:
    """List the installed plugins, with their parameters."""
    from selectfw.plugin import Classifier
    from selectfw.registry import installed
    from selectfw.report.terminal import Terminal

    registry = installed()
    terminal = Terminal()
    levels = {1: "level 1, refits", 2: "level 2, closed-form LOO", 3: "level 3, incremental LOO"}
    for shelf in registry.shelves:
        terminal.heading(shelf.plural.capitalize())
        for name, entry in sorted(shelf.installed.items()):
            plugin = entry.plugin
            speed = f"; {levels[plugin.level]}" if isinstance(plugin, Classifier) else ""
            summary = (plugin.__doc__ or "").strip().partition("\n")[0]
            terminal.line(f"  {name} ({entry.package} {entry.version}{speed})  {summary}")
            for parameter in plugin.parameters:
                terminal.line(f"      {_parameter(parameter)}", "dim")
            if entry.remedy:
                terminal.line(f"      Not ready: it {entry.remedy}", "yellow")
    terminal.items("Broken", registry.broken)
