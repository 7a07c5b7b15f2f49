"""``python -m reprobayes`` is the ``reprobayes`` command."""

from reprobayes.cli import main

raise SystemExit(main())
