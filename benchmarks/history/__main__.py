"""Replays real histories through Backstory's hooks, and reports needs met, precision and noise."""

import argparse
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.history import engine, installed, labels, questions, report
from benchmarks.history.labels import History
from benchmarks.history.measures import JUDGES, Judged
from benchmarks.history.replay import Measure, Options, replay

DATA = Path(__file__).absolute().parents[3] / "shared" / "history"


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("python -m benchmarks.history", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="HISTORY", help="by default all")
    add("--data", type=Path, default=DATA, help="the folder of the histories (default ../shared/history)")
    add("--measure", choices=[*JUDGES, "questions"], help="by default all")
    add("--model", help="a folder with the embedding model; by default it is fetched into .tools")
    add("--no-model", action="store_true", help="match on words alone")
    add("--sync-by-turn", action="store_true", help="do not sync before tool calls")
    add("--misses", action="store_true", help="print each need that was not met, with the reason")
    add("--wrong", action="store_true", help="print each wrong handover, with the reason")
    add("--texts", action="store_true", help="print all that was handed over")
    add("--installed", action="store_true", help="compare with the installed hook command instead")
    return parser


def chosen_folders(parser: argparse.ArgumentParser, data: Path, names: Sequence[str]) -> list[Path]:
    """The folders of the named histories, or of all. Where there are no histories, it says so."""
    if not (folders := labels.folders(data)):
        print(f"Skipped: {data} holds no histories. They are not part of the repository; see --data.")
        return []
    if unknown := [name for name in names if name not in folders]:
        parser.error(f"There is no history {unknown[0]}. There are: {', '.join(folders)}.")
    return [folders[name] for name in dict.fromkeys(names or folders)]


def main(arguments: Sequence[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    if not (folders := chosen_folders(parser, given.data, given.names)):
        return
    histories = list(map(History, folders))
    measures = [each for each in JUDGES if given.measure in (each, None)]
    model = engine.model_folder(given.model) if measures and not given.no_model else None
    options = Options(model, given.sync_by_turn, explain=given.misses)
    if not given.installed:
        _report(histories, measures, options, given)
    elif not measures:
        parser.error("The questions send no hooks, so --installed has nothing to compare.")
    else:
        agreed = [_agrees(history, measure, options) for history in histories for measure in measures]
        sys.exit(not all(agreed))


def _report(
    histories: Sequence[History], measures: Sequence[Measure], options: Options, given: argparse.Namespace
) -> None:
    judged: dict[str, list[Judged]] = {measure: [] for measure in measures}
    asked: list[questions.Asked] = []
    details = [(given.texts, report.texts), (given.misses, report.misses), (given.wrong, report.wrong)]
    for history in histories:
        for measure in measures:
            judged[measure].append(JUDGES[measure](history, replay(history, measure, options)))
            for show in (show for is_asked, show in details if is_asked):
                show(judged[measure][-1])
        if given.measure in ("questions", None):
            asked += questions.ask(history)
    if given.misses:
        questions.misses(asked)
    for measure in measures:
        report.figures(measure, judged[measure])
    if asked or not measures:
        questions.figures(asked)
    print(f"{time.process_time():.0f} seconds of CPU")


def _agrees(history: History, measure: Measure, options: Options) -> bool:
    replies, differences = installed.differences(history, measure, options)
    spoken = sum(bool(each.text) for each in replies)
    summary = (
        f"{history.name}, {measure}: {len(replies)} hooks, {spoken} with text, {len(differences)} differ"
    )
    print(*differences, summary, sep="\n\n")
    return not differences


if __name__ == "__main__":
    main()
