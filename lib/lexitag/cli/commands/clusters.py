from lexitag.cli.projects import stage_command

command = stage_command("clusters", "Cluster the words' spectral vectors.")
