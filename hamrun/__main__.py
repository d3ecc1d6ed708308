from hamrun.cli import main

main(prog_name="hamrun")
