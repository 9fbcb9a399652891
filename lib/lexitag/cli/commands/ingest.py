from lexitag.cli.projects import stage_command

command = stage_command("ingest", "Read new and changed raw files into the table of sentences.")
