"""Options that several commands share."""

import argparse


def add_replace_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--replace", action="store_true", help="overwrite a file that this program did not write"
    )
