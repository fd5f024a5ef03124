name    = "orders"
untyped = "given"
tags    = { owner = "all" }
