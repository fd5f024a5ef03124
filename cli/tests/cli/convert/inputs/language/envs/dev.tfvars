replicas = 3
tags     = { stage = "dev" }
