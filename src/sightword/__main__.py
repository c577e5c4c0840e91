import sys

from sightword.cli.main import main

sys.exit(main())
