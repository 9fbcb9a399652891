from lexitag.cli.projects import stage_command

command = stage_command("thesaurus", "Find each word's most similar words.")
