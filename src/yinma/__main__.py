"""`python -m yinma`."""

from yinma.cli import main

if __name__ == "__main__":
    main()
