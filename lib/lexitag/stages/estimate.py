from lexitag.stages.stage import Stage
STAGE = Stage(lambda job: {}, applies=lambda project: False)
