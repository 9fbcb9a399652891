from lexitag.cli.projects import stage_command

command = stage_command("classes", "Induce parts of speech.")
