replicas = 3 # One for each zone.
# password = "turned-off"
tags     = { stage = "dev" }
