"""Entry point for `python -m symnagp`, which is equivalent to the `symnagp` command."""

from symnagp.cli import main

if __name__ == "__main__":
    main()
