"""Every speed and memory figure, in about half an hour. Run nothing beside it."""

import calls
import commands
import features
import formats
import growth
import inputs
import paths
import plumbing
import shards
import unattended

if __name__ == "__main__":
    print(f"Seed {inputs.SEED}")
    for module in (calls, features, commands, formats, paths, growth, unattended, plumbing, shards):
        module.main()
