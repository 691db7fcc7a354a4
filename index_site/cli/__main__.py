import sys

from index_site.cli.main import main

sys.exit(main())
