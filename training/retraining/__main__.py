"""One run of retraining, as the proxy starts it: the settings come as JSON on standard input."""

import signal
import sys

from minpath.models.errors import MinPathError
from minpath.models.progress import silent
from minpath.training.retraining.run import run_once
from minpath.training.settings import RetrainSettings

if __name__ == "__main__":
    # Ctrl-C on the proxy reaches this process too, and it is safe to stop anywhere.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        settings = RetrainSettings.model_validate_json(sys.stdin.read())
        run_once(settings, silent, scheduled=True)
    except MinPathError as error:
        sys.exit(f"minpath: {error}")
