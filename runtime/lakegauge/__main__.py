from lakegauge.cli import main

main()
