"""Send a live source on as VMC, to a machine that listens with the `vmc` source."""

from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from ik_node.cli.options import SOURCE_OPTIONS, add_shared, settings_from
from ik_node.devices.live import open_source
from ik_node.extras import require_extra


def add_options(parser: ArgumentParser) -> None:
    parser.add_argument("--to", required=True, metavar="HOST[:PORT]")
    add_shared(parser, *SOURCE_OPTIONS)


def run(arguments: Namespace) -> None:
    require_extra("sources", "pythonosc")
    from ik_node.devices.vmc.sender import VmcSender

    with closing(VmcSender(arguments.to)) as sender, closing(open_source(settings_from(arguments).source)) as source:
        print(f"{source.directions}\nForwarding to {arguments.to}. Press Ctrl-C to stop.", flush=True)
        with suppress(KeyboardInterrupt):
            for _, reading in source.readings():
                source.show(f"forwarding to {arguments.to}")
                if reading:
                    sender.send_reading(reading)
