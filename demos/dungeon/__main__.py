from stepframe.demos.dungeon import game

if __name__ == "__main__":
    game.run()
