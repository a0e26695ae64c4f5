from closurekit._cli.main import main

if __name__ == "__main__":
    main(prog_name="closurekit")
