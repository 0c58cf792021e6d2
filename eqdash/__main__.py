from eqdash.cli import main

main()
