"""`python -m hive2spark`"""

import sys

from hive2spark.cli.main import main

sys.exit(main())
