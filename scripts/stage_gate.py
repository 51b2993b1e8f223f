import sys
from pathlib import Path

from revimp.workflow.status import Status

statuses = [Status.read(Path(folder)) for folder in sys.argv[1:]]
errors = dict.fromkeys(f"{status.study} did not run. {status.error}" for status in statuses if status.error)
sys.exit("\n".join(errors) or 0)
