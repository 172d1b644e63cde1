"""Physics on rapier3d. `shapes` and `ledger` need only numpy: import the rest when it is used."""
