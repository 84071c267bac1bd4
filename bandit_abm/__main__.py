from bandit_abm.cli import main

main()
