"""One run of retraining, as the proxy starts it: the settings come as JSON on standard input."""

import sys

from minpath.models.errors import MinPathError
from minpath.models.training.run import run_once
from minpath.models.training.settings import RetrainSettings

if __name__ == "__main__":
    try:
        run_once(RetrainSettings.model_validate_json(sys.stdin.read()), lambda stage: None)
    except MinPathError as error:
        sys.exit(f"minpath: {error}")
