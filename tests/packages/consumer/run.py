"""run.py SCENE TICKS prints the hash that a private server gets."""

import sys

import taut

with taut.PrivateServer() as server, server.connect() as client:
    world = client.create_world("scene", taut.load_scene(sys.argv[1]))
    print(f"{world.step(int(sys.argv[2])).version.hash:016x}")
