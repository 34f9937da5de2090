"""`selectfw check`."""

from selectfw.cli.run import DataDir, SpecFile


def check(spec: SpecFile, data_dir: DataDir = None) -> None:
    """Read a spec and its data, and say what would run."""
    from selectfw.registry import installed
    from selectfw.spec.campaign import studies
    from selectfw.spec.source import read

    found = studies(read(spec), installed(), data_dir)

    from selectfw.cli.preview import preview
    from selectfw.report.bars import Bars
    from selectfw.report.terminal import Terminal
    from selectfw.study.memory import affordable_jobs
    from selectfw.study.planner import plans
    from selectfw.work.resources import cores

    with Bars() as bars:
        planned = plans(found, None, cores(), bars)
    preview(Terminal(), found, planned, min(affordable_jobs(plan, cores()) for plan in planned))
