from culturemeter.cli import main

raise SystemExit(main())
