"""``python -m skgaifman``."""

from skgaifman.cli import main

if __name__ == "__main__":
    main()
