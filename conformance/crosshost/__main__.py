from crosshost.cli import main

main()
