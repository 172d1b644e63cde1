"""`python -m stepframe` is the `stepframe` command."""

from stepframe.cli import main

if __name__ == "__main__":
    main()
