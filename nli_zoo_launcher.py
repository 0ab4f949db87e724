"""Starts `nli-zoo` with TensorFlow silenced.

It stands outside the package because importing `nli_zoo` imports TensorFlow, some of
whose start-up lines heed no setting and go straight to the file descriptor.
"""

import gc
import logging
import os
import sys


def main() -> None:
    """Runs the command line."""
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    errors = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    # Imports make no garbage, yet collections would walk all that they make.
    gc.disable()
    try:
        from nli_zoo.cli import command
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        os.dup2(errors, 2)
        os.close(errors)
    gc.freeze()
    gc.enable()
    logging.getLogger("tensorflow").setLevel(logging.ERROR)
    command.main()
