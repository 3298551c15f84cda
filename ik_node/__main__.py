import sys

from ik_node.cli.main import main

sys.exit(main())
