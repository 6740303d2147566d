"""`opaque study ACTION`: from a new protocol to its exported data."""

import argparse
from collections.abc import Callable

from opaque_ros.cli.studies import bench, data, power, prepare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(metavar="ACTION", required=True)

    def add_action(
        name: str, summary: str, function: Callable[[argparse.Namespace], None]
    ) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        action = actions.add_parser(name, help=summary, description=description)
        action.set_defaults(action_function=function)
        return action

    action = add_action("new", "copy a shipped protocol, to edit", prepare.new)
    prepare.add_new_arguments(action)

    action = add_action(
        "schedule", "print each seat's conditions, and their balance", prepare.schedule
    )
    prepare.add_schedule_arguments(action)

    action = add_action(
        "preview", "show every page in a browser, and store nothing", prepare.preview
    )
    prepare.add_preview_arguments(action)

    action = add_action(
        "rehearse", "run simulated participants through to the report", prepare.rehearse
    )
    prepare.add_rehearse_arguments(action)

    action = add_action("power", "say how many participants an effect needs", power.run)
    power.add_arguments(action, prepare.participant_count)

    action = add_action(
        "preregister", "write the design and hypotheses up, for a registry", prepare.preregister
    )
    prepare.add_preregister_arguments(action)

    action = add_action("run", "run a study at a tabletop or a simulated bench", bench.run)
    prepare.add_protocol_argument(action)
    bench.add_arguments(action)

    action = add_action("export", "write tidy CSV files, a codebook and an R script", data.export)
    data.add_export_arguments(action)

    action = add_action("pay", "list who is owed what, each amount once", data.pay)
    data.add_pay_arguments(action)

    action = add_action("withdraw", "erase one participant's data for good", data.withdraw)
    data.add_withdraw_arguments(action)

    action = add_action(
        "recover", "accept a copy of a store that lacks its newest events", data.recover
    )
    data.add_store_argument(action)


def run(arguments: argparse.Namespace) -> None:
    arguments.action_function(arguments)
