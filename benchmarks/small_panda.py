"""small_game.py in Panda3D, as its manual would have it. It takes the same `--size WxH`."""

import sys
import time

from direct.showbase.ShowBase import ShowBase
from panda3d.core import CardMaker, DirectionalLight, loadPrcFileData

size = sys.argv[sys.argv.index("--size") + 1].replace("x", " ")
loadPrcFileData("", f"win-size {size}\naudio-library-name null\nnotify-level fatal")
base = ShowBase()
base.cam.set_pos(0, -6, 3)
base.cam.look_at(0, 0, 0)
base.render.set_light(base.render.attach_new_node(DirectionalLight("sun")))
base.render.attach_new_node(CardMaker("floor").generate()).set_p(-90)
base.loader.load_model("models/box").reparent_to(base.render)
base.graphicsEngine.render_frame()
base.graphicsEngine.render_frame()  # Which shows the first.
print(time.time(), flush=True)
