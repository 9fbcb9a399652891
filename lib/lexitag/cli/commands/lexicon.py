from lexitag.cli.projects import stage_command

command = stage_command("lexicon", "Build the whole lexicon, for train --lexicon, and no model.")
