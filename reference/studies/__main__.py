from reference.studies.cli import main

main()
