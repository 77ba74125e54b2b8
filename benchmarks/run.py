"""Every speed and memory figure, in about a quarter of an hour. Run nothing beside it."""

import calls
import commands
import formats
import growth
import inputs
import paths
import plumbing
import shards

if __name__ == "__main__":
    print(f"Seed {inputs.SEED}")
    for module in (calls, commands, formats, paths, growth, plumbing, shards):
        module.main()
