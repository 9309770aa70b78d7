import sys

if __name__ == "__main__":
    # `python -m` puts the current folder first, so a project's files could stand in for any module.
    if not sys.flags.safe_path:
        del sys.path[0]

    from superagent.cli import main

    main()
