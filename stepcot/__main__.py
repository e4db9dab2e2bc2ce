from stepcot.cli import main

raise SystemExit(main())
