"""`python -m praxigram`."""

from praxigram.cli import main

if __name__ == "__main__":
    main()
