"""The optimiser loop of `sead train`, which checks the data and the options before it starts this."""
